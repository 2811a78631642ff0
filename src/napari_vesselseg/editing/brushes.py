"""Brush, erase, and making a vessel wider or narrower. Sizes are diameters in the grid's unit."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from napari_vesselseg.analysis.thinning import thin
from napari_vesselseg.editing.edit import Edit, Subject
from napari_vesselseg.scan import Array


def _stroke(subject: Subject, indices: ArrayLike, size: float) -> Array:
    points = np.atleast_2d(indices) * subject.spacing
    return np.column_stack([points, np.full(len(points), size / 2)])


def brush(subject: Subject, indices: ArrayLike, size: float, value: int | None = None) -> Edit:
    """A stroke through `indices`, with a ball in CT. With no `value` it continues the nearest vessel."""
    voxels = subject.inside(_stroke(subject, indices, size))
    return Edit(voxels.indices, subject.values_for(voxels)) if value is None else Edit.setting(voxels, value)


def change_width(subject: Subject, index: ArrayLike, size: float, *, wider: bool) -> Edit:
    """Move the walls within `size` of a click by one voxel. Narrowing never cuts a vessel."""
    point = subject.point(index)
    box = subject.box_around(point[None], size + 4 * subject.spacing)
    mask = subject.mask[box]
    near = subject.inside(_stroke(subject, index, 2 * size))
    step = 1.05 * max(subject.spacing.min(), min(subject.spacing.max(), 2 * subject.spacing.min()))
    reach = np.floor(step / subject.spacing).astype(int)
    ball = (
        np.linalg.norm(
            np.moveaxis(np.indices(2 * reach + 1), 0, -1) * subject.spacing - reach * subject.spacing, axis=-1
        )
        <= step
    )
    if wider:
        grown = ndimage.grey_dilation(mask, footprint=ball)
        rim = subject.voxels_of((grown > 0) & (mask == 0), box)
        chosen = near.holds(rim)
        return Edit(rim.indices[chosen], grown[(grown > 0) & (mask == 0)][chosen])
    rim = subject.voxels_of((mask > 0) & ~ndimage.binary_erosion(mask, ball, border_value=1), box)
    return Edit.setting(rim[near.holds(rim) & ~thin(subject.voxels_of(mask > 0, box)).holds(rim)], 0)
