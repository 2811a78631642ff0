"""NIfTI, NRRD and MetaImage."""

import errno
import gzip
import math
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from napari_vesselseg.errors import ChoiceNeeded, VesselsegError, damaged, reading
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
        check_size(path, reader.GetSize())
        if suffix_of(path).startswith(".nii") and not _nifti_is_whole(path, reader):
            raise damaged(path)
        image = reader.Execute()
    values = sitk.GetArrayFromImage(image)
    rank, components = image.GetDimension(), image.GetNumberOfComponentsPerPixel()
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
        if "orthonormal" not in str(error):
            raise
        raise _sheared(path) from error


def _nifti_is_whole(path: Path, reader: sitk.ImageFileReader) -> bool:
    """ITK pads a NIfTI file that was cut short, and reports success."""
    voxel_bytes = int(reader.GetMetaData("bitpix")) // 8
    needed = int(float(reader.GetMetaData("vox_offset"))) + math.prod(reader.GetSize()) * voxel_bytes
    length = path.stat().st_size
    if suffix_of(path) == ".nii.gz":
        with path.open("rb") as file:
            file.seek(-4, 2)
            if int.from_bytes(file.read(), "little") == needed % 2**32:  # gzip ends with its content's length
                return True
        try:
            with gzip.open(path) as unpacked:
                length = unpacked.seek(needed)
        except EOFError:
            return False
    return length >= needed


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
        if not _nifti_is_whole(path, reader):
            raise OSError(errno.ENOSPC, "the disk is full")
