"""A mask and its reference, on one grid and in the same classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from napari_vesselseg.analysis import metrics
from napari_vesselseg.analysis.alignment import contradiction, landing, onto, same_place
from napari_vesselseg.analysis.metrics import Pair, Scores
from napari_vesselseg.analysis.voxels import Voxels
from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.scan import Array, Segmentation
from napari_vesselseg.scan.labels import CT_CLASSES, SEGMENT_CLASSES, value_of


def with_labels(mask: Segmentation, labels: Sequence[str]) -> Segmentation:
    """`mask` with its values 1, 2, ... named. One name alone names any mask of a single value."""
    values = np.unique(mask.mask[mask.mask != 0]).tolist()
    if len(set(labels)) < len(labels) or (mask.kind == "volume" and not {*labels} <= {*CT_CLASSES.values()}):
        raise VesselsegError(
            ",".join(labels), "these are not CT classes", "use aorta, coronary or both, once each"
        )
    if len(labels) == len(values) == 1:
        return replace(mask, classes={values[0]: labels[0]})
    if max(values, default=0) > len(labels):
        raise VesselsegError(
            mask.name,
            f"it holds the value {max(values)}, which has no name",
            "name every value with --labels",
        )
    return replace(mask, classes=dict(enumerate(labels, 1)))


def covered_part(predicted: Segmentation, reference: Segmentation) -> Segmentation:
    """`predicted` without the CT classes that the reference is known not to cover."""
    uncovered = [value for value, name in predicted.classes.items() if name not in reference.classes.values()]
    if predicted.kind != "volume" or not reference.classes or not uncovered:
        return predicted
    mask = predicted.mask.copy()
    for value in uncovered:
        mask[mask == value] = 0
    return replace(predicted, mask=mask, probability=None)


@dataclass(frozen=True)
class Comparison:
    predicted: Segmentation
    reference: Segmentation

    @classmethod
    def of(cls, predicted: Segmentation, reference: Segmentation) -> Comparison:
        """The reference is resampled onto the prediction's grid, which grows if need be to hold all of it."""
        predicted = covered_part(predicted, reference)
        ours, theirs = predicted.geometry, reference.geometry
        if ours.origin_mm is not None and theirs.origin_mm is not None and not same_place(ours, theirs):
            indices, _ = landing(reference, ours)
            _check_headers(predicted, reference, indices)
            predicted = _grown(predicted, indices)
        elif ours.spacing_mm is None and theirs.spacing_mm and predicted.mask.shape == reference.mask.shape:
            predicted = replace(predicted, kind=reference.kind, geometry=theirs)
        return cls(predicted, onto(reference, predicted.kind, predicted.geometry, predicted.mask.shape))

    @property
    def unit(self) -> str:
        return self.predicted.geometry.unit

    def pairs(self) -> list[Pair]:
        grid = self.predicted.geometry
        frames = (one.mask.reshape(-1, *grid.shape) for one in (self.predicted, self.reference))
        return [
            Pair(*(Voxels.of(mask, grid.spacing) for mask in masks)) for masks in zip(*frames, strict=True)
        ]

    def scores(self) -> Scores:
        pairs, probability = self.pairs(), self.predicted.probability
        return {
            **metrics.overlap_scores(pairs),
            "auc": None if probability is None else metrics.auc(probability, self.reference.mask),
            **metrics.surface_scores(pairs, metrics.TOLERANCE[self.unit]),
            **metrics.skeleton_scores(pairs),
            **self._by_class(pairs),
        }

    def _by_class(self, pairs: list[Pair]) -> Scores:
        ours, theirs = self.predicted.classes, self.reference.classes
        masks = [one.mask.reshape(-1, *one.geometry.shape) for one in (self.predicted, self.reference)]
        names = list(CT_CLASSES.values()) if self.predicted.kind == "volume" else list(theirs.values())
        if not names and all(1 < int(mask.max()) <= len(SEGMENT_CLASSES) for mask in masks):
            ours = theirs = SEGMENT_CLASSES
            names = list(SEGMENT_CLASSES.values())

        def dice(name: str) -> float | None:
            a, b = value_of(name, ours), value_of(name, theirs)
            if b is None or not ours:
                return None
            parts = (
                Pair(p.predicted[mine[p.predicted.at] == a], p.reference[true[p.reference.at] == b])
                for p, mine, true in zip(pairs, *masks, strict=True)
            )
            return metrics.overlap_scores(parts)["dice"]

        return {f"dice_{name.replace(' ', '_')}": dice(name) for name in names}


def _check_headers(predicted: Segmentation, reference: Segmentation, landed: Array) -> None:
    """Arrays that agree as they are stored, and not where their headers put them, have a wrong header."""
    if predicted.mask.shape == reference.mask.shape:
        as_stored = int(np.count_nonzero(predicted.mask[reference.mask != 0]))
        within = landed[((landed >= 0) & (landed < predicted.mask.shape)).all(1)]
        if as_stored > max(2 * int(np.count_nonzero(predicted.mask[tuple(within.T)])), 0.3 * len(landed)):
            raise contradiction(
                reference.name, "the two arrays match, but their headers put them in different places"
            )


def _grown(predicted: Segmentation, landed: Array) -> Segmentation:
    shape = np.array(predicted.mask.shape)
    before, after = -landed.min(0, initial=0), np.maximum(landed.max(0, initial=0) + 1 - shape, 0)
    if not (before.any() or after.any()):
        return predicted
    margins = np.column_stack([before, after]) + 1
    grid = predicted.geometry.crop(
        tuple(map(slice, (-margins[:, 0]).tolist(), (shape + margins[:, 1]).tolist(), strict=True))
    )
    probability = None if predicted.probability is None else np.pad(predicted.probability, margins)
    return replace(predicted, mask=np.pad(predicted.mask, margins), geometry=grid, probability=probability)
