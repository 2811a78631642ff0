"""The two main corrections, for scripts."""

import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from napari_vesselseg.editing import add, branches
from napari_vesselseg.editing.edit import Edit, Subject
from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.scan import Array, Scan, Segmentation
from napari_vesselseg.scan.labels import CT_CLASSES, ct_classes_in


class NoContrastWarning(UserWarning):
    """Part of an added path has no contrast in the image, and was added as a hairline."""


def add_vessel(scan: Scan, mask: Array | Segmentation, start: ArrayLike, end: ArrayLike) -> Array:
    """A copy of `mask` with the vessel between two array indices. In a cine, both lie in one frame.

    Given the Segmentation from `segment`, the path also follows the model's probabilities.
    """
    return _corrected(scan, mask, add.add_vessel, start, end)


def remove_branch(scan: Scan, mask: Array | Segmentation, point: ArrayLike) -> Array:
    """A copy of `mask` without the loose piece at an array index, or that branch and what hangs from it."""
    return _corrected(scan, mask, branches.remove_branch, point)


def _corrected(
    scan: Scan, mask: Array | Segmentation, tool: Callable[..., Edit], *clicks: ArrayLike
) -> Array:
    result, points = np.array(mask), [np.asarray(click, float) for click in clicks]
    if result.shape != scan.shape:
        raise VesselsegError(
            "The mask", f"its shape {result.shape} is not the scan's {scan.shape}", "pass this scan's mask"
        )
    frame = 0
    if scan.kind == "cine":
        frame = round(points[0].flat[0])
        if not all(
            point.shape == (3,) and round(point[0]) == frame and 0 <= frame < len(result) for point in points
        ):
            raise VesselsegError(
                "The points", "they are not in one frame of the cine", "give each as (frame, row, column)"
            )
        points = [point[1:] for point in points]
    if isinstance(mask, Segmentation):
        classes, probability = mask.classes, mask.probability
    else:
        has_classes = scan.kind == "volume" and result.dtype != bool
        classes, probability = (
            (ct_classes_in(result) if result.any() else CT_CLASSES) if has_classes else {},
            None,
        )
    subject = Subject.of(scan, result, classes, probability, frame)
    edit = tool(subject, *points)
    if edit.warning:
        warnings.warn(edit.warning, NoContrastWarning, stacklevel=3)
    subject.mask[edit.at] = edit.values
    return result
