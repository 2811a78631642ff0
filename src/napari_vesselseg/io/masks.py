"""Masks in and out."""

from os import PathLike
from pathlib import Path

import numpy as np

from napari_vesselseg.errors import VesselsegError, reading
from napari_vesselseg.io.files import WRITABLE, check_writable, write_array
from napari_vesselseg.io.formats import PROBABILITIES, RESAMPLED, stem_of, suffix_of
from napari_vesselseg.io.load import read_raster
from napari_vesselseg.io.raster import Raster, is_grey
from napari_vesselseg.scan import Array, Kind, Scan, Segmentation
from napari_vesselseg.scan.labels import SEGMENT_CLASSES, VESSEL, ct_classes_in

_MOST_CLASSES = 32


def load_mask(path: str | PathLike[str], *, kind: Kind | None = None) -> Segmentation:
    """Read a mask of 0/1, 0/255 or class numbers. A stack that does not say what it is counts as a cine."""
    path = Path(path)
    with reading(path):
        raster = read_raster(path, kind=kind, indices=True)
        raster = raster.as_kind(raster.kind or "cine")
        mask = as_labels(path, _one_channel(raster), lossy=suffix_of(path) in (".jpg", ".jpeg"))
    classes = ct_classes_in(mask) if raster.kind == "volume" else {}
    return Segmentation(mask, raster.kind or "cine", raster.geometry, classes, name=str(path))


def _one_channel(raster: Raster) -> Array:
    colours, alpha = raster.split_alpha()
    values: Array = colours[..., 0] if is_grey(colours) else colours.max(-1)
    if alpha is None or alpha.min() == alpha.max():
        return values
    # Painted on a clear layer, in any colour, black included.
    return np.where(alpha > 0, values, 0) if np.ptp(values[alpha > 0]) else alpha


def as_labels(path: object, values: Array, *, lossy: bool = False) -> Array:
    """`values` as a uint8 mask, or a refusal that names `path`."""
    low, high = values.min(), values.max()
    if values.dtype.kind == "f" and not (np.abs(values - np.rint(values)) < 1e-3).all():
        raise VesselsegError(path, "it holds fractions, so it is not a mask", "threshold it first")
    if lossy:
        return _two_tone(path, values, max(float(high), 1))
    if low >= 0 and high <= _MOST_CLASSES:
        return (np.rint(values) if values.dtype.kind == "f" else values).astype(np.uint8, copy=False)
    present = np.unique(values[values != 0])
    if low >= 0 and high <= VESSEL and len(present) <= _MOST_CLASSES and not _is_smeared(values, high):
        return values.astype(np.uint8, copy=False)
    return _two_tone(path, values, float(high))


def _is_smeared(values: Array, white: float) -> bool:
    """Whether the greys only line the edges. A class fills areas, where pixels equal their neighbours."""
    greys = (values > len(SEGMENT_CLASSES)) & (values < white)
    if not greys.any():
        return False
    solid = greys & np.all([values == np.roll(values, 1, axis) for axis in (-1, -2)], 0)
    return bool(solid.sum() < 0.2 * greys.sum())


def _two_tone(path: object, values: Array, white: float) -> Array:
    """A black and white mask whose edges compression or resizing has smeared."""
    greys = np.count_nonzero((values > 0.2 * white) & (values < 0.8 * white))
    if values.min() < 0 or greys > 0.1 * values.size or greys > 2 * np.count_nonzero(values >= 0.8 * white):
        raise VesselsegError(path, "it holds too many values to be a mask", "choose the mask, not the scan")
    return (values > white / 2).astype(np.uint8) * np.uint8(VESSEL)


def companion(path: Path, ending: str, kind: Kind) -> Path:
    """A file that goes with the mask at `path`."""
    return path.with_name(stem_of(path) + ending + (".nii.gz" if kind == "volume" else ".tif"))


def mask_files(path: Path, scan: Scan, *, probabilities: bool) -> dict[str, Path]:
    """The files that `save_mask` writes, by their endings."""
    endings = [PROBABILITIES] * probabilities + [RESAMPLED] * scan.resampled
    return {ending: companion(path, ending, scan.kind) for ending in endings} | {"": path}


def default_mask_path(folder: Path, scan: Scan, ending: str = "") -> Path:
    return folder / (scan.name + ending + WRITABLE[scan.kind][0])


def save_mask(
    path: str | PathLike[str],
    segmentation: Segmentation,
    scan: Scan,
    *,
    probabilities: bool = False,
    overwrite: bool = False,
) -> list[Path]:
    """Write a mask on its scan's grid, and return the files written.

    A scan that was resampled on loading is saved beside the mask, since no file has its grid.
    """
    if segmentation.mask.shape != scan.shape:
        raise VesselsegError(
            path, "the mask does not lie on the scan's grid", "pass the scan that it came from"
        )
    files = mask_files(Path(path), scan, probabilities=probabilities)
    for file in files.values():
        check_writable(file, scan.sources, overwrite=overwrite)
    arrays = {"": segmentation.mask, RESAMPLED: scan.pixels}
    if probabilities:
        if segmentation.probability is None:
            raise VesselsegError(path, "this mask has no probabilities", "save it without them")
        arrays[PROBABILITIES] = segmentation.probability.astype(np.float32)
    for ending in sorted(files):
        write_array(files[ending], arrays[ending], scan.kind, scan.geometry)
    return sorted(files.values())
