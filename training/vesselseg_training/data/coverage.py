"""How far a label can be trusted, and how that is written into the cached labels."""

import numpy as np

from napari_vesselseg.scan import Array, Geometry
from napari_vesselseg.scan.labels import AORTA, CT_CLASSES

UNKNOWN = 254
"""In a frame's labels: a pixel that teaches nothing."""
CLASS_BITS = 3
"""In a volume's labels: the class. The bit `value << 2` says that the class `value` is not known there."""

_BEHIND_MM = 6


def beyond_aorta(aorta: Array, geometry: Geometry) -> Array:
    """What lies above a label's top slice, or over 6 mm behind its back edge.

    Public sets often mark the root or the ascending aorta alone, so their labels say nothing about that.
    """
    points = geometry.to_world(np.argwhere(aorta))
    if not len(points):
        return np.zeros(aorta.shape, bool)
    matrix, beyond = geometry.voxel_to_world.astype(np.float32), np.zeros(aorta.shape, bool)
    limits = {2: points[:, 2].max() + 0.01, 1: np.percentile(points[:, 1], 99.9) + _BEHIND_MM}
    indices = np.ogrid[tuple(slice(side) for side in aorta.shape)]
    for axis, limit in limits.items():
        parts = [step * index.astype(np.float32) for step, index in zip(matrix[axis], indices, strict=False)]
        beyond |= parts[0] + parts[1] > limit - matrix[axis, 3] - parts[2]
    return beyond


def ct_codes(
    mask: Array,
    covers: tuple[str, ...],
    geometry: Geometry,
    *,
    whole_aorta: bool,
    drawn: Array | None = None,
    parent: Array | None = None,
) -> Array:
    """The labels to train on. Where a class is not covered, the `parent` model's mask stands in for it."""
    codes = np.zeros(mask.shape, np.uint8)
    for value, name in CT_CLASSES.items():
        if name in covers:
            codes[mask == value] = value
    unmarked = codes == 0
    for value, name in CT_CLASSES.items():
        if name not in covers:
            unknown = unmarked
        elif value == AORTA and not whole_aorta:
            unknown = unmarked & beyond_aorta(mask == AORTA, geometry)
        else:
            continue
        if parent is None:
            codes[unknown] |= value << 2
        else:
            codes[unknown & (parent == value)] = value
    if drawn is not None:
        codes[drawn] = CLASS_BITS << 2
    return codes
