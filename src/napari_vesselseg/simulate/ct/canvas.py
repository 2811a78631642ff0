"""Painting solids. A solid is its signed distance, in millimetres, on a coarse lattice."""

from collections.abc import Iterable
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from napari_vesselseg.scan import Array, Geometry
from napari_vesselseg.scan.geometry import AXIAL
from napari_vesselseg.simulate.ct.tissues import Tissue
from napari_vesselseg.simulate.shapes import Waypoints, clouds, curve

_LOW, _CELLS = np.array([-150.0, -100.0, -108.0]), (112, 98, 96)
_CELL_MM, _SPLIT = 2.4, 3  # each cell of the lattice is painted as 3 x 3 x 3 voxels
_VOXEL_MM = _CELL_MM / _SPLIT
_FAR = 16.0

GRID = Geometry.placed(
    tuple(_SPLIT * cells for cells in _CELLS), [_VOXEL_MM] * 3, _LOW[::-1] + _VOXEL_MM / 2, AXIAL, "simulated"
)

_CORNERS = np.array(list(product((0, 1), repeat=3)))
_WITHIN = (np.array(list(np.ndindex((_SPLIT,) * 3))) + 0.5) / _SPLIT
_TRILINEAR = np.where(_CORNERS[:, None], _WITHIN, 1 - _WITHIN).prod(-1).astype(np.float32)


def union(*solids: Array) -> Array:
    joined: Array = np.minimum.reduce(np.broadcast_arrays(*solids))
    return joined


def overlap(*solids: Array) -> Array:
    shared: Array = np.maximum.reduce(np.broadcast_arrays(*solids))
    return shared


class Canvas:
    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.shape = tuple(cells + 1 for cells in _CELLS)
        axes = (low + _CELL_MM * np.arange(side) for low, side in zip(_LOW, self.shape, strict=True))
        self.up, self.back, self.left = self._points = np.ix_(*(axis.astype(np.float32) for axis in axes))
        self._cells = np.zeros((*_CELLS, _SPLIT**3), np.uint8)

    def near(self, point: ArrayLike, spread: float) -> Array:
        moved: Array = np.asarray(point, float) + self.random.normal(0, spread, 3)
        return moved

    def noise(self, size_mm: float) -> Array:
        """Bumps of about that size, and of height 1."""
        return clouds(self.random, self.shape, max(round(self.shape[0] * _CELL_MM / size_mm), 2))

    def ellipsoid(self, centre: ArrayLike, radii: ArrayLike, long_axis: ArrayLike = (1, 0, 0)) -> Array:
        frame = np.linalg.qr(np.column_stack([long_axis, (0.01, 1, 0), (1, 0, 0.02)]))[0]
        up, back, left = (
            axis - mid for axis, mid in zip(self._points, np.asarray(centre).tolist(), strict=True)
        )
        sizes = np.broadcast_to(radii, 3).tolist()
        squares = [(a * up + b * back + c * left) ** 2 for a, b, c in (frame / sizes).T.tolist()]
        level = np.sqrt(squares[0] + squares[1] + squares[2])
        slope = np.sqrt(sum(square / size**2 for square, size in zip(squares, sizes, strict=True)))
        distance: Array = (level - 1) * (level + 1e-6) / (slope + 1e-7)
        return distance

    def pipe(self, waypoints: Waypoints, radii: ArrayLike) -> Array:
        return self.tube(curve(waypoints, radii, 2))

    def tube(self, rows: Array) -> Array:
        distance = np.full(self.shape, _FAR, np.float32)
        for *centre, radius in rows.tolist():
            low, high = (
                np.ceil((centre - _LOW + side * (radius + _FAR)) / _CELL_MM).clip(0) for side in (-1, 1)
            )
            box = tuple(slice(int(a), int(b)) for a, b in zip(low, high, strict=True))
            up, back, left = self.up[box[0]], self.back[:, box[1]], self.left[:, :, box[2]]
            reach = np.sqrt((up - centre[0]) ** 2 + (back - centre[1]) ** 2 + (left - centre[2]) ** 2)
            np.minimum(distance[box], reach - radius, out=distance[box])
        return distance

    def paint(self, tissue: Tissue, solid: Array, over: Iterable[Tissue] = Tissue) -> None:
        """Only the voxels that hold one of `over` change."""
        solid = np.broadcast_to(solid, self.shape)
        touched = solid < 0
        for axis in range(3):
            touched = np.delete(touched, 0, axis) | np.delete(touched, -1, axis)
        cells = np.nonzero(touched)
        corners = solid[
            tuple(index[:, None] + offset for index, offset in zip(cells, _CORNERS.T, strict=True))
        ]
        old = self._cells[cells]
        changes = (corners.astype(np.float32) @ _TRILINEAR < 0) & np.isin(np.arange(256), list(over))[old]
        self._cells[cells] = np.where(changes, np.uint8(tissue), old)

    def voxels(self) -> Array:
        """The tissues on GRID."""
        return self._cells.reshape(*_CELLS, *[_SPLIT] * 3).transpose(0, 3, 1, 4, 2, 5).reshape(GRID.shape)


def distance_to(solid: Array, points: Array) -> Array:
    heights: Array = ndimage.map_coordinates(solid, ((points - _LOW) / _CELL_MM).T, order=1, mode="nearest")
    return heights
