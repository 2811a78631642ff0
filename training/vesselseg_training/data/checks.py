"""Finding bad labels before training starts."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.io.ct_series import group_by
from napari_vesselseg.scan import Array
from napari_vesselseg.scan.grids import bounding_box

_NAMED = 20
_RIM, _SAMPLES = 3, 20_000
_SHIFT_OF_FRAME, _SHIFT_VOXELS = 1 / 40, 10
_STANDS_OUT = 3.5


def refuse(problems: Sequence[VesselsegError]) -> None:
    """One sentence that names the cases at fault."""
    if not problems:
        return
    first, *others = problems
    causes = group_by(others[:_NAMED], lambda problem: problem.cause)
    also = [
        f"{', '.join(one.brief.partition(': ')[0] for one in same)} ({cause})"
        for cause, same in causes.items()
    ]
    also += [f"{len(others) - _NAMED} more"] * (len(others) > _NAMED)
    raise VesselsegError(
        first.subject, first.cause + (f", and see {', '.join(also)}" if also else ""), first.remedy
    )


def fits(pixels: Array, mask: Array) -> bool:
    """Whether the label's edge is an edge in the image: more of one than when the label is moved aside."""
    box = bounding_box(mask, _RIM)
    if box is None:
        return True
    inside = mask[box] > 0
    size = 2 * _RIM + 1
    rims = inside & ~ndimage.minimum_filter(inside, size), ndimage.maximum_filter(inside, size) & ~inside
    if not all(rim.any() for rim in rims):
        return False
    inner, outer = (np.argwhere(rim) + [side.start for side in box] for rim in rims)

    def mean_at(points: Array, shift: Array) -> float:
        moved = (points[:: len(points) // _SAMPLES + 1] + shift).clip(0, np.subtract(pixels.shape, 1))
        return float(pixels[tuple(moved.T)].mean(dtype=float))

    step = _SHIFT_VOXELS if pixels.ndim == 3 else max(round(max(pixels.shape) * _SHIFT_OF_FRAME), 4 * _RIM)
    shifts = (np.array(list(np.ndindex((3,) * pixels.ndim))) - 1) * step
    aside = [mean_at(inner, shift) - mean_at(outer, shift) for shift in shifts]
    own, shading = aside.pop(len(aside) // 2), np.median(aside)
    return bool(abs(own - shading) > _STANDS_OUT * np.percentile(np.abs(np.subtract(aside, shading)), 60))
