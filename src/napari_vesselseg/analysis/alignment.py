"""Putting a mask on another's grid, or saying why the two cannot be laid over each other."""

from dataclasses import replace

import numpy as np

from napari_vesselseg.analysis.voxels import Voxels
from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.scan import Array, Geometry, Kind, Segmentation
from napari_vesselseg.scan.grids import bounding_box, covering_box, resample

RESAMPLED = "It lay on another grid and was resampled."


def _size(shape: tuple[int, ...]) -> str:
    return " x ".join(map(str, shape))


def contradiction(name: str, cause: str) -> VesselsegError:
    return VesselsegError(
        name, f"the geometries contradict each other ({cause})", "save both with the scan's header"
    )


def same_place(a: Geometry, b: Geometry) -> bool:
    """Whether equal indices mean equal points, as far as the two say."""
    if a.shape != b.shape:
        return False
    if a.origin_mm is not None and b.origin_mm is not None:
        return bool(np.abs(a.corners_mm() - b.corners_mm()).max() < 0.2 * a.spacing.min())
    return a.spacing_mm is None or b.spacing_mm is None or np.allclose(a.spacing, b.spacing, rtol=0.01)


def onto(mask: Segmentation, kind: Kind, grid: Geometry, shape: tuple[int, ...]) -> Segmentation:
    """`mask` as an array of `shape` on `grid`, with a note if it had to be resampled."""
    own = mask.geometry
    if mask.mask.shape == shape and (mask.kind != kind or same_place(own, grid)):
        return replace(mask, kind=kind, geometry=grid)
    if own.origin_mm is not None and grid.origin_mm is not None:
        moved, notes = _resample_volume(mask, grid)
    elif (
        mask.kind == kind
        and own.spacing_mm
        and grid.spacing_mm
        and mask.mask.shape[: -own.ndim] == shape[: -own.ndim]
    ):
        if not np.allclose(own.spacing * own.shape, grid.spacing * grid.shape, rtol=0.01):
            raise contradiction(mask.name, "they cover fields of different sizes")
        picks = [
            ((np.arange(new) + 0.5) * old / new).astype(int)
            for old, new in zip(mask.mask.shape, shape, strict=True)
        ]
        moved, notes = mask.mask[np.ix_(*picks)], [RESAMPLED]
    else:
        cause = f"it is {_size(mask.mask.shape)}, not {_size(shape)}, and has no geometry to resample by"
        raise VesselsegError(mask.name, cause, "choose the mask of this scan")
    return replace(mask, mask=moved, geometry=grid, probability=None, notes=(*mask.notes, *notes))


def landing(mask: Segmentation, grid: Geometry) -> tuple[Array, float]:
    """The indices in `grid` of a volume's voxels, and the share that miss it. Most may not."""
    indices = np.rint(
        grid.to_index(mask.geometry.to_world(Voxels.of(mask.mask, grid.spacing).indices))
    ).astype(int)
    outside = float(((indices < 0) | (indices >= grid.shape)).any(1).sum() / max(len(indices), 1))
    if outside > 0.5:
        cause = f"{outside:.0%} of this mask lies outside the other's volume, as when an origin is lost"
        raise contradiction(mask.name, cause)
    return indices, outside


def _resample_volume(mask: Segmentation, grid: Geometry) -> tuple[Array, list[str]]:
    _, outside = landing(mask, grid)
    moved = np.zeros(grid.shape, np.uint8)
    if box := bounding_box(mask.mask, 1):
        part = mask.geometry.crop(box)
        target = covering_box(part, grid)
        moved[target] = resample(mask.mask[box], part, grid.crop(target), nearest=True)
    return moved, [
        RESAMPLED,
        *[f"{outside:.1%} of it lies outside the scan and is left out."] * (outside > 0),
    ]
