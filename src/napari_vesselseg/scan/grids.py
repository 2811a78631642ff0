"""Moving a volume from one grid to another, in patient space."""

import numpy as np
import SimpleITK as sitk

from napari_vesselseg.scan.geometry import AXIAL, Array, Geometry, floats


def _itk_grid(geometry: Geometry) -> tuple[tuple[float, ...], tuple[float, ...], tuple[float, ...]]:
    """Origin, spacing and direction as ITK has them, with the fastest axis first."""
    direction = np.transpose(geometry.axes[::-1]).ravel()
    return geometry.origin_mm or (0.0, 0.0, 0.0), floats(geometry.spacing[::-1]), floats(direction)


def to_itk(volume: Array, geometry: Geometry) -> sitk.Image:
    image = sitk.GetImageFromArray(volume)
    origin, spacing, direction = _itk_grid(geometry)
    image.SetOrigin(origin)
    image.SetSpacing(spacing)
    image.SetDirection(direction)
    return image


def resample(
    volume: Array, source: Geometry, target: Geometry, *, nearest: bool = False, outside: float | None = 0
) -> Array:
    """`volume` on the `target` grid, in its own dtype. With `outside` None, its edge is repeated."""
    how = sitk.sitkNearestNeighbor if nearest else sitk.sitkLinear
    size = [int(side) for side in target.shape[::-1]]
    beyond = outside or 0, sitk.sitkUnknown, outside is None
    image = sitk.Resample(to_itk(volume, source), size, sitk.Transform(), how, *_itk_grid(target), *beyond)
    moved: Array = sitk.GetArrayFromImage(image)
    return moved


def axial_grid(geometry: Geometry, spacing_mm: float) -> Geometry:
    """The isotropic LPS grid that covers a volume. It is the same however the volume is stored."""
    corners = geometry.corners_mm()
    low, high = corners.min(0), corners.max(0)
    sides = np.maximum(np.ceil((high - low) / spacing_mm - 0.013), 1)  # the margin absorbs header rounding
    origin = (low + high - (sides - 1) * spacing_mm) / 2
    return Geometry.placed(tuple(int(n) for n in sides[::-1]), [spacing_mm] * 3, origin, AXIAL, "resampled")


def resized_grid(geometry: Geometry, side: int) -> Geometry:
    """The LPS grid that covers a volume with `side` voxels each way."""
    corners = geometry.corners_mm()
    step = np.ptp(corners, axis=0) / side
    return Geometry.placed((side,) * 3, step[::-1], corners.min(0) + step / 2, AXIAL, "resampled")


def covering_box(part: Geometry, whole: Geometry) -> tuple[slice, ...]:
    """The voxels of `whole` that `part` may touch."""
    corners = whole.to_index(part.corners_mm())
    low = np.clip(np.floor(corners.min(0)), 0, whole.shape)
    high = np.clip(np.ceil(corners.max(0)) + 1, 0, whole.shape)
    return tuple(slice(int(a), int(b)) for a, b in zip(low, high, strict=True))


def inner_box(part: Geometry, whole: Geometry) -> tuple[slice, ...]:
    """As `covering_box`, but never empty: for a part that lies outside, the nearest edge."""
    sides = zip(covering_box(part, whole), whole.shape, strict=True)
    return tuple(slice(min(side.start, size - 1), max(side.stop, 1)) for side, size in sides)


def bounding_box(array: Array, margin: int = 0) -> tuple[slice, ...] | None:
    """The box around the non-zero values, or None when there is none."""
    box: list[slice] = []
    for axis, size in enumerate(array.shape):
        filled = np.flatnonzero(array[tuple(box)].any(tuple(a for a in range(array.ndim) if a != axis)))
        if not filled.size:
            return None
        box.append(slice(max(int(filled[0]) - margin, 0), min(int(filled[-1]) + 1 + margin, size)))
    return tuple(box)
