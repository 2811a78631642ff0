"""Reading a CT series into a volume."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from scipy import ndimage

from napari_vesselseg.errors import VesselsegError, damaged
from napari_vesselseg.io.ct_series import Series, Slice, group_by
from napari_vesselseg.io.dicom import read_frames
from napari_vesselseg.io.formats import check_size
from napari_vesselseg.scan import Array, Geometry, Scan

_SOURCE = "DICOM slice positions"
_OFF_GRID = 0.1  # voxels that a slice may lie off a regular grid, since positions are rounded


def read_ct(series: Series) -> Scan:
    slices, first = series.slices, series.slices[0]
    sources = tuple(dict.fromkeys(s.path for s in slices))
    subject = first.path if len(sources) == 1 else first.path.parent
    check_size(subject, (len(slices), *first.shape))
    # Each slice's offset from the first, in mm along the volume's own axes.
    offsets = (np.array([s.position_mm for s in slices]) - first.position_mm) @ first.axes.T
    _check_none_missing(subject, slices, np.diff(offsets[:, 0]))
    volume = _read_pixels(slices)

    spacing = np.array([offsets[-1, 0] / (len(slices) - 1), *first.spacing_mm])
    regular = np.outer(np.arange(len(slices)), [1, 0, 0])
    if np.abs(offsets / spacing - regular).max() <= _OFF_GRID:
        grid = Geometry.placed(volume.shape, spacing, first.position_mm, first.axes, _SOURCE)
        return Scan(volume, "volume", grid, sources=sources)
    volume, grid = _regularise(subject, volume, offsets, first)
    note = "The series is tilted or unevenly spaced, so it was resampled onto a regular grid."
    return Scan(volume, "volume", grid, sources=sources, resampled=True, notes=(note,))


def _check_none_missing(subject: Path, slices: tuple[Slice, ...], steps: Array) -> None:
    """Tell a hole from a change of slice thickness: only a hole skips numbers or breaks a rhythm."""
    if steps.min() < 0.005:
        raise VesselsegError(subject, "some slices share a position", "keep one cardiac phase in the folder")
    around = np.pad(steps, 1, mode="reflect")
    before, after = around[:-2], around[2:]
    ratio = steps / np.maximum(before, after)
    in_rhythm = np.isclose(before, after, rtol=0.05) & np.isclose(ratio, ratio.round(), atol=0.05)
    holes = (ratio > 3) | ((ratio > 1.5) & in_rhythm)
    counts = np.diff([s.instance or 0 for s in slices])
    if (counts > 0).all() or (counts < 0).all():
        holes |= (abs(counts) > abs(counts).min()) & (steps > 1.5 * steps.min())
    if holes.any():
        at = int(holes.argmax())
        cause = f"slices are missing in the {steps[at]:.3g} mm after {slices[at].path.name}"
        raise VesselsegError(subject, cause, "copy or export the whole series again")


def _read_pixels(slices: tuple[Slice, ...]) -> Array:
    files = group_by(slices, lambda s: s.path)
    planes: dict[Slice, Array] = {}

    def read(path: Path) -> None:
        frames = read_frames(path)
        for one in files[path]:
            if one.frame >= len(frames) or frames.shape[1:] != one.shape:
                raise damaged(path)
            planes[one] = _narrowest(_rescaled(frames[one.frame], one))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(read, files))
    return np.stack([planes[one] for one in slices])


def _rescaled(plane: Array, one: Slice) -> Array:
    """GDCM rescales every frame of an enhanced file as its first."""
    if one.rescale == one.first_rescale:
        return plane
    (slope, intercept), (used_slope, used_intercept) = one.rescale, one.first_rescale
    return np.asarray((plane - np.float32(used_intercept)) * (slope / used_slope) + intercept)


def _narrowest(plane: Array) -> Array:
    whole = plane.astype(np.int16)
    return whole if np.array_equal(whole, plane) else plane.astype(np.float32)


def _regularise(subject: Path, volume: Array, offsets: Array, first: Slice) -> tuple[Array, Geometry]:
    """Slide each slice to its place in the plane, then interpolate between slices."""
    heights = offsets[:, 0]
    count = round(heights[-1] / np.percentile(np.diff(heights), 25, method="lower")) + 1
    spacing = np.array([heights[-1] / (count - 1), *first.spacing_mm])
    shifts = offsets[:, 1:] / spacing[1:]
    low = np.floor(shifts.min(0) + _OFF_GRID)
    growth = np.ceil(shifts.max(0) - _OFF_GRID) - low
    shape = (count, *(int(n) for n in first.shape + growth))
    check_size(subject, shape)
    air = float(volume.min())

    def slid(index: int) -> Array:
        plane: Array = ndimage.affine_transform(
            volume[index], np.eye(2), low - shifts[index], shape[1:], np.float32, 1, "grid-constant", air
        )
        return plane

    result = np.empty(shape, volume.dtype)
    levels = np.interp(np.arange(count) * spacing[0], heights, np.arange(len(heights)))
    below, above, index = slid(0), slid(1), 0
    for plane, level in zip(result, levels, strict=True):
        while level > index + 1:
            below, above, index = above, slid(index + 2), index + 1
        plane[:] = np.rint(below + (above - below) * (level - index))
    origin = first.position_mm + (low * spacing[1:]) @ first.axes[1:]
    return result, Geometry.placed(shape, spacing, origin, first.axes, _SOURCE)
