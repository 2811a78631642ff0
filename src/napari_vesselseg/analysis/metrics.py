"""The metrics of both papers, written once. A value that is undefined is None."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from napari_vesselseg.analysis.thinning import thin
from napari_vesselseg.analysis.voxels import Voxels, nearest
from napari_vesselseg.scan import Array

Scores = dict[str, float | None]

TOLERANCE = {"mm": 1.0, "px": 2.0}
"""How far apart two surfaces may be and still agree, for the surface Dice."""


@dataclass(frozen=True)
class Pair:
    """A predicted frame or volume and its reference. The frames of a cine are pooled."""

    predicted: Voxels
    reference: Voxels

    @property
    def both_ways(self) -> tuple[tuple[Voxels, Voxels], ...]:
        return (self.predicted, self.reference), (self.reference, self.predicted)


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def overlap_scores(pairs: Iterable[Pair]) -> Scores:
    counts = [
        (p.reference.holds(p.predicted).sum(), len(p.predicted), len(p.reference), np.prod(p.reference.shape))
        for p in pairs
    ]
    hits, predicted, true, total = np.array(counts).sum(0)
    rejected = total - predicted - true + hits
    dice = _ratio(2 * hits, predicted + true)
    return {
        "dice": dice,
        "f1": dice,
        "iou": _ratio(hits, predicted + true - hits),
        "sensitivity": _ratio(hits, true),
        "specificity": _ratio(rejected, total - true),
        "accuracy": _ratio(hits + rejected, total),
    }


def surface_scores(pairs: Iterable[Pair], tolerance: float) -> Scores:
    """Between the centres of boundary voxels, as in MONAI. A frame with one side empty has no distances."""
    ways = [
        [nearest(other.surface.points, one.surface.points)[0] for one, other in p.both_ways] for p in pairs
    ]
    directed = [np.concatenate(frames) for frames in zip(*ways, strict=True)]
    agreeing = _ratio(sum((way <= tolerance + 1e-6).sum() for way in directed), sum(map(len, directed)))
    directed = [way[np.isfinite(way)] for way in directed]
    if not len(directed[0]):
        return {"assd": None, "hd95": None, "surface_dice": agreeing}
    hd95 = max(float(np.percentile(way, 95)) for way in directed)
    return {"assd": float(np.concatenate(directed).mean()), "hd95": hd95, "surface_dice": agreeing}


def skeleton_scores(pairs: Iterable[Pair]) -> Scores:
    """The share of each mask's unpruned skeleton that lies in the other mask, and their harmonic mean."""
    ways = [[other.holds(thin(one)) for one, other in pair.both_ways] for pair in pairs]
    precision, recall = (_ratio(way.sum(), len(way)) for way in map(np.concatenate, zip(*ways, strict=True)))
    if precision and recall:
        cldice: float | None = 2 * precision * recall / (precision + recall)
    else:  # with either at 0 the mean is 0, whatever the other would be
        cldice = None if precision is None and recall is None else 0.0
    return {"skeleton_precision": precision, "skeleton_recall": recall, "cldice": cldice}


def auc(probability: Array, reference: Array) -> float | None:
    """The chance that a vessel pixel is more probable than a background one, with ties counting half."""
    inside = reference != 0
    vessel = probability[inside].astype(np.float32)
    background = np.sort(probability[~inside & (probability > 0)].astype(np.float32))
    zeros = inside.size - len(vessel) - len(background)  # nearly all of a CT, and in no need of sorting
    below = np.searchsorted(background, vessel, "left") + np.searchsorted(background, vessel, "right")
    wins = below.sum() / 2 + zeros * (np.count_nonzero(vessel) + len(vessel)) / 2
    return _ratio(wins, len(vessel) * (inside.size - len(vessel)))


def mean_scores(cases: Iterable[Scores]) -> Scores:
    """Each metric's mean over the cases in which it is defined."""
    cases = list(cases)
    keys = dict.fromkeys(key for scores in cases for key in scores)
    defined = {key: [value for scores in cases if (value := scores.get(key)) is not None] for key in keys}
    return {key: _ratio(sum(values), len(values)) for key, values in defined.items()}
