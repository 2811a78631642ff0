"""Surfaces for the 3D view, made from the voxels' outer faces."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array

from napari_vesselseg.analysis.boundary import Error, ErrorMap
from napari_vesselseg.analysis.vessels import Vessels
from napari_vesselseg.analysis.voxels import Voxels
from napari_vesselseg.scan import Array

_AORTA_STEP_MM = 1.5
_ROUND_A_FACE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Array
    """As array indices."""
    triangles: Array
    """Wound anticlockwise, seen from outside, in array order."""
    values: Array
    """For each vertex."""

    def __add__(self, other: Mesh) -> Mesh:
        triangles = np.vstack([self.triangles, other.triangles + len(self.vertices)])
        return Mesh(
            np.vstack([self.vertices, other.vertices]), triangles, np.append(self.values, other.values)
        )


def surface(voxels: Voxels, face_values: Array | int) -> Mesh:
    """A closed, smoothed surface. Unlike blurring the mask first, this cannot lose a thin vessel."""
    rows, steps = voxels.faces
    axes, signs = np.abs(steps).argmax(1), steps.sum(1)
    first, second = (
        np.eye(3, dtype=int)[(axes + 1) % 3],
        np.eye(3, dtype=int)[(axes + 2) % 3] * signs[:, None],
    )
    across = _ROUND_A_FACE[:, :1] * first[:, None] + _ROUND_A_FACE[:, 1:] * second[:, None]
    corners = voxels.indices[rows, None] + (steps[:, None] + across + 1) // 2
    lattice = np.add(voxels.shape, 1)
    keys, quads = np.unique(
        np.ravel_multi_index(tuple(np.moveaxis(corners, -1, 0)), lattice), return_inverse=True
    )
    quads = quads.reshape(-1, 4)
    values = np.zeros(len(keys), np.uint8)
    np.maximum.at(values, quads.ravel(), np.broadcast_to(face_values, len(quads)).astype(np.uint8).repeat(4))
    vertices = smooth(np.column_stack(np.unravel_index(keys, lattice)) - 0.5, quads)
    return Mesh(vertices, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), values)


def smooth(vertices: Array, faces: Array) -> Array:
    """Taubin's steps, in and then out again, which take away the stairs and keep the volume."""
    edges = (faces.ravel(), np.roll(faces, 1, 1).ravel())
    weights = 1 / np.bincount(edges[0], minlength=len(vertices))[edges[0]]
    mean_of_neighbours = coo_array((weights, edges), (len(vertices),) * 2).tocsr()
    for rate in (0.6, -0.62) * 8:
        vertices = vertices + rate * (mean_of_neighbours @ vertices - vertices)
    return vertices


def vessel_mesh(vessels: Vessels, errors: ErrorMap | None = None) -> Mesh:
    """Valued by class or, given `errors`, by the Error just inside or outside the surface."""

    def part(voxels: Voxels, values: Array, stride: Array) -> Mesh:
        rows, steps = voxels.faces
        face_values = values[rows]
        if errors:
            inside = voxels.indices[rows] * stride
            face_values = np.zeros(len(rows), np.uint8)
            for excess, where in ((errors.lacking, inside + steps * stride), (errors.extra, inside)):
                found = excess.voxels.rows_of(np.clip(where, -1, vessels.all.shape))
                face_values[found >= 0] = excess.classes[found[found >= 0]]
        mesh = surface(voxels, face_values)
        return Mesh(mesh.vertices * stride, mesh.triangles, mesh.values)

    # The aorta needs no fine mesh, and would have most of the triangles.
    stride = np.maximum(np.rint(_AORTA_STEP_MM / vessels.geometry.spacing), 1).astype(int)
    on_lattice = ~(vessels.aorta.indices % stride).any(1)
    coarse = Voxels(
        vessels.aorta.indices[on_lattice] // stride, vessels.all.shape, vessels.geometry.spacing * stride
    )
    arteries = part(vessels.arteries, vessels.values[~vessels.is_aorta], np.ones(3, int))
    return arteries + part(coarse, vessels.values[vessels.is_aorta][on_lattice], stride)


def missed_mesh(errors: ErrorMap) -> Mesh:
    return surface(errors.lacking.voxels[errors.lacking.classes == Error.MISSED], Error.MISSED)
