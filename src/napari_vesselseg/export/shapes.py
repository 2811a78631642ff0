"""Meshes as STL and centrelines as VTP, in LPS millimetres."""

from xml.etree.ElementTree import Element, ElementTree, SubElement

import numpy as np
from skimage.measure import marching_cubes

from napari_vesselseg.analysis.meshes import smooth
from napari_vesselseg.atomic import replacing
from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.export.destination import Destination
from napari_vesselseg.export.subject import Exported
from napari_vesselseg.scan import Array, Geometry
from napari_vesselseg.scan.grids import bounding_box

_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def write_stl(case: Exported, to: Destination) -> None:
    """One closed mesh for each class."""
    scan = case.scan
    if scan.kind != "volume" or scan.spacing_mm is None:
        raise VesselsegError(scan.name, "a mesh needs a CT with a known voxel size", "leave STL out for it")
    for value, name in case.classes.items():
        corners = _triangles(case.document.mask == value, scan.geometry)
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        triangles = np.zeros(len(corners), _STL_TRIANGLE)
        triangles["corners"] = corners
        triangles["normal"] = normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30)
        header = f"SPACE=LPS; mm; {case.status}".encode().ljust(80)  # Slicer looks for the first of these
        with replacing(to.claim(f"{scan.name}_{name}.stl")) as draft:
            draft.write_bytes(header + len(triangles).to_bytes(4, "little") + triangles.tobytes())


def _triangles(inside: Array, grid: Geometry) -> Array:
    """Wound anticlockwise from outside, whichever way the grid's axes turn."""
    box = bounding_box(inside)
    assert box
    # Just under a half, so that voxels that share only an edge are joined and each edge has two faces.
    vertices, faces, _, _ = marching_cubes(np.pad(inside[box], 1), 0.49)
    corners: Array = grid.to_world(smooth(vertices, faces) + [side.start - 1 for side in box])[faces]
    return corners if np.linalg.det(corners - corners[0, 0]).sum() > 0 else corners[:, ::-1]


def write_vtp(case: Exported, to: Destination) -> None:
    """One line for each vessel. On X-ray, x is the column and y the row, in the frame's unit."""
    for frame, measurement in case.measurements.items():
        lumens, grid = measurement.lumens, measurement.geometry
        points = measurement.points
        world = (
            grid.to_world(points / grid.spacing)
            if grid.ndim == 3
            else np.pad(points[:, ::-1], ((0, 0), (0, 1)))
        )
        root = Element("VTKFile", type="PolyData", version="1.0")
        data = SubElement(root, "PolyData")
        space = SubElement(SubElement(data, "FieldData"), "Array", type="String", Name="SPACE")
        space.attrib |= {"NumberOfTuples": "1", "format": "ascii"}
        space.text = " ".join(map(str, b"LPS\0"))
        piece = SubElement(data, "Piece", NumberOfPoints=str(len(points)), NumberOfLines=str(len(lumens)))
        _add(SubElement(piece, "Points"), "Points", world)
        lines = SubElement(piece, "Lines")
        _add(lines, "connectivity", np.arange(len(points)))
        _add(lines, "offsets", np.cumsum([len(lumen.points) for lumen in lumens], dtype=int))
        of_points = SubElement(piece, "PointData", Scalars="Radius")
        _add(of_points, "Radius", np.concatenate([[], *(lumen.diameters / 2 for lumen in lumens)]))
        _add(of_points, "Junction", np.concatenate([[], *(lumen.shared for lumen in lumens)]).astype(int))
        _add(of_points, "Drawn", np.concatenate([[], *(lumen.drawn for lumen in lumens)]).astype(int))
        _add(SubElement(piece, "CellData"), "Branch", np.arange(1, len(lumens) + 1))
        ending = f"_frame{frame}" * (case.scan.kind == "cine")
        with replacing(to.claim(f"{case.scan.name}_centrelines{ending}.vtp")) as draft:
            ElementTree(root).write(draft, "utf-8", xml_declaration=True)


def _add(parent: Element, name: str, values: Array) -> None:
    kind = "Float64" if values.dtype.kind == "f" else "Int64"
    array = SubElement(parent, "DataArray", type=kind, Name=name, format="ascii")
    array.set("NumberOfComponents", str(values.shape[1] if values.ndim == 2 else 1))
    array.text = " ".join(map(str, values.round(4).ravel().tolist()))
