"""NIfTI, NRRD and MetaImage."""

import errno
import gzip
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from napari_vesselseg.errors import ChoiceNeeded, VesselsegError, damaged, reading
from napari_vesselseg.io.completeness import is_whole
from napari_vesselseg.io.formats import check_size, suffix_of
from napari_vesselseg.io.raster import Raster
from napari_vesselseg.scan import Array, Geometry
from napari_vesselseg.scan.grids import to_itk


def read_volume(path: Path, series: str | None = None) -> Raster:
    """`series` picks a phase of a 4D file, counting from 1."""
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    with reading(path):
        _read_header(path, reader)
        components = reader.GetNumberOfComponents()
        check_size(path, (*reader.GetSize(), *[components] * (components > 1)))
        if not is_whole(path, reader):
            raise damaged(path)
        image = reader.Execute()
    values = sitk.GetArrayFromImage(image)
    rank = image.GetDimension()
    colour = 1 < components <= 4 and values.dtype == np.uint8
    if components > 1 and not colour:  # NRRD stores phases as components
        values = np.moveaxis(values, -1, 0)
    spacing = image.GetSpacing()[:3][::-1]
    if values.ndim - colour == 4:
        if values.shape[1] == 1:
            stack = Raster(
                values[:, 0], None, Geometry(values.shape[2:4], spacing[1:], "file header"), colour
            )
            return stack.as_kind("cine")
        values = values[_phase(path, len(values), series)]

    shape = values.shape[: values.ndim - colour]
    if len(shape) == 2 or (len(shape) == 3 and 1 in shape):
        flat = shape.index(1) if len(shape) == 3 else None
        steps = tuple(step for axis, step in enumerate(spacing) if axis != flat)
        values = values if flat is None else values.squeeze(flat)
        # These formats cannot leave the spacing out, so writers put 1 for "unknown".
        grid = (
            Geometry(values.shape[:2])
            if steps == (1, 1)
            else Geometry(values.shape[:2], steps, "file header")
        )
        return Raster(values, "frame", grid, colour)
    if len(shape) != 3 or rank < 3:
        raise VesselsegError(path, f"it has the shape {shape}", "save one run or one volume to a file")
    return Raster(values, "volume", _grid(path, image, shape), colour)


def _grid(path: Path, image: sitk.Image, shape: tuple[int, ...]) -> Geometry:
    rank, spacing = image.GetDimension(), image.GetSpacing()[:3][::-1]
    if suffix_of(path).endswith((".nrrd", ".nhdr")) and not image.HasMetaDataKey("NRRD_space"):
        return Geometry(shape) if set(spacing) == {1} else Geometry(shape, spacing, "file header")
    axes = stated = np.reshape(image.GetDirection(), (rank, rank))[:3, :3].T[::-1]
    if image.HasMetaDataKey("srow_x") and image.GetMetaData("sform_code") != "0":  # ITK may set it aside
        stated = np.array([image.GetMetaData(f"srow_{axis}").split()[:3] for axis in "xyz"], float).T
        stated /= np.linalg.norm(stated, axis=1, keepdims=True) + 1e-12
    if np.abs(np.triu(stated @ stated.T, 1)).max() > 2e-3:
        raise _sheared(path)
    return Geometry.placed(shape, spacing, image.GetOrigin()[:3], axes, "file header")


def _sheared(path: Path) -> VesselsegError:
    return VesselsegError(path, "its grid is sheared", "open the original DICOM series instead")


def _read_header(path: Path, reader: sitk.ImageFileReader) -> None:
    try:
        reader.ReadImageInformation()
    except RuntimeError as error:
        if "orthonormal" in str(error):
            raise _sheared(path) from error
        with (gzip.open if suffix_of(path) == ".nii.gz" else open)(path, "rb") as file:
            if file.read(7)[4:] == b"n+2":
                raise VesselsegError(path, "it is NIfTI-2", "save it as NIfTI-1 or NRRD") from error
        raise


def _phase(path: Path, count: int, series: str | None) -> int:
    choices = {str(n): f"phase {n} of {count}" for n in range(1, count + 1)}
    if count == 1:
        return 0
    if series is None or series not in choices:
        raise ChoiceNeeded(path, f"it holds {count} volumes", "series", choices)
    return int(series) - 1


def write_volume(path: Path, values: Array, geometry: Geometry, fields: dict[str, str] | None = None) -> None:
    """`fields` go into the header, where the format has room for them."""
    if geometry.ndim == 3:
        image = to_itk(values, geometry)
    else:
        image = sitk.GetImageFromArray(values)
        image.SetSpacing([*geometry.spacing[::-1].tolist(), 1.0][: values.ndim])
    for key, text in (fields or {}).items():
        image.SetMetaData(key, text)
    sitk.WriteImage(image, str(path), useCompression=True, compressionLevel=1)
    if suffix_of(path).startswith(".nii"):  # ITK also reports success when the disk fills up
        reader = sitk.ImageFileReader()
        reader.SetFileName(str(path))
        reader.ReadImageInformation()
        if not is_whole(path, reader):
            raise OSError(errno.ENOSPC, "the disk is full")
