"""One model's results on the held-out cases."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import ndimage
from skimage.transform import rescale

from napari_vesselseg.analysis.metrics import Pair, overlap_scores
from napari_vesselseg.analysis.voxels import Voxels
from napari_vesselseg.review.document import DRAWN
from napari_vesselseg.scan import Array
from napari_vesselseg.scan.labels import AORTA, CT_CLASSES
from vesselseg_training.data.coverage import beyond_aorta
from vesselseg_training.data.examples import Labelled

_NEAR_EDIT = 6  # pixels or voxels
_PICTURE_PX = 420
_AGREED, _MISSED, _INVENTED = (0, 224, 176), (255, 255, 51), (255, 60, 200)


def dice(ours: Voxels, theirs: Voxels) -> float:
    """Two empty masks agree."""
    score = overlap_scores([Pair(ours, theirs)])["dice"]
    return 1 if score is None else score


def _voxels(mask: Array) -> Voxels:
    return Voxels.of(mask, np.ones(mask.ndim))


@dataclass(frozen=True)
class Marks:
    """What one model earned on one frame or volume."""

    by_class: dict[str, float]
    edited: float | None
    uncovered: dict[str, Voxels]
    """Its mask of each CT class that the label does not cover."""
    picture: Array

    @property
    def whole(self) -> float:
        return float(np.mean(list(self.by_class.values())))


def mark(found: Array, case: Labelled) -> Marks:
    counted = np.ones(found.shape, bool) if case.marks is None else case.marks != DRAWN
    pairs, uncovered = {}, {}
    if case.scan.kind != "volume":
        pairs["vessel"] = (found > 0) & counted, (case.mask > 0) & counted
    for value, name in CT_CLASSES.items() if case.scan.kind == "volume" else ():
        if name not in case.covers:
            uncovered[name] = _voxels(found == value)
            continue
        ours, truth = (found == value) & counted, (case.mask == value) & counted
        if value == AORTA and not case.is_approved:
            ours &= truth | ~beyond_aorta(truth, case.scan.geometry)
        pairs[name] = ours, truth
    scores = {name: dice(*map(_voxels, pair)) for name, pair in pairs.items()}
    ours, truth = (reduce(np.logical_or, side) for side in zip(*pairs.values(), strict=True))
    edited = None
    if case.marks is not None and case.marks.any():
        near = ndimage.maximum_filter(case.marks > 0, 2 * _NEAR_EDIT + 1)
        edited = dice(_voxels(ours & near), _voxels(truth & near))
    return Marks(scores, edited, uncovered, _picture(case, ours, truth))


def _picture(case: Labelled, ours: Array, truth: Array) -> Array:
    """The mask against the label, on the frame or on the CT as seen from the front."""
    pixels, spacing = case.scan.pixels, case.scan.geometry.spacing
    if case.scan.kind == "volume":
        order, flips = case.scan.geometry.upright()
        pixels, ours, truth = (
            np.flip(array.transpose(order), flips)[::-1] for array in (pixels, ours, truth)
        )
        pixels, ours, truth = pixels[:, ::4].clip(0, 700).mean(1), ours.max(1), truth.max(1)
        spacing = spacing[[order[0], order[2]]]
    low, high = np.percentile(pixels, (0.5, 99.5))
    picture = np.repeat(((pixels - low) / max(high - low, 1e-9)).clip(0, 1)[..., None] * 220, 3, -1)
    for where, colour in ((ours & truth, _AGREED), (truth & ~ours, _MISSED), (ours & ~truth, _INVENTED)):
        picture[where] = 0.3 * picture[where] + 0.7 * np.array(colour)
    scale = spacing * _PICTURE_PX / (spacing * pixels.shape).max()
    return np.asarray(rescale(picture, tuple(scale), channel_axis=-1), np.uint8)
