"""Scoring masks, files and folders."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypedDict

import numpy as np

from napari_vesselseg.analysis.comparison import Comparison, with_labels
from napari_vesselseg.analysis.metrics import Scores, mean_scores
from napari_vesselseg.errors import VesselsegError, reading
from napari_vesselseg.io.formats import PROBABILITIES, stem_of
from napari_vesselseg.io.load import read_raster
from napari_vesselseg.io.masks import as_labels, companion, load_mask
from napari_vesselseg.io.pairing import pair_folders
from napari_vesselseg.io.tables import Cell
from napari_vesselseg.scan import Array, Geometry, Segmentation
from napari_vesselseg.scan.labels import ct_classes_in

Mask = Segmentation | Array | str | PathLike[str]

_UNIT_BOUND = ("assd", "hd95", "surface_dice")


class Evaluation(TypedDict):
    unit: str | None
    """None when the cases differ; `units` has each one's."""
    mean: Scores
    cases: dict[str, Scores]
    units: dict[str, str]
    notes: list[str]
    failures: list[str]
    """The cases of a folder that could not be scored, which `mean` leaves out."""


def evaluate(
    predicted: Mask,
    reference: Mask,
    *,
    labels: Sequence[str] | str = (),
    progress: Callable[[float], None] | None = None,
) -> Evaluation:
    """Score a mask against a reference, or two folders of them paired by name.

    Each is a Segmentation, a path or an array. `labels` names the reference's values 1, 2, ..., and so
    the classes that it covers.
    """
    names = [name.strip().lower() for name in labels.split(",")] if isinstance(labels, str) else list(labels)
    pairs, in_folders = _pairs(predicted, reference)
    result = Evaluation(unit=None, mean={}, cases={}, units={}, notes=[], failures=[])
    for done, (case, (ours, theirs)) in enumerate(pairs.items(), 1):
        try:
            comparison = _compare(ours, theirs, names)
        except VesselsegError as error:
            if not in_folders:
                raise
            result["failures"].append(str(error))
        else:
            result["cases"][case], result["units"][case] = comparison.scores(), comparison.unit
            result["notes"] += [f"{comparison.reference.name}: {note}" for note in comparison.reference.notes]
        if progress:
            progress(done / len(pairs))
    result["mean"] = mean_scores(result["cases"].values())
    if len(units := set(result["units"].values())) == 1:
        result["unit"] = units.pop()
    else:
        result["mean"].update(dict.fromkeys(_UNIT_BOUND))
    return result


def as_rows(evaluation: Evaluation) -> list[list[Cell]]:
    """A header, a row for each case, and the mean."""
    keys = list(evaluation["mean"])
    cases = [(case, evaluation["units"][case], scores) for case, scores in evaluation["cases"].items()]
    rows = [*cases, ("mean", evaluation["unit"], evaluation["mean"])]
    return [["case", "unit", *keys], *([case, unit, *map(scores.get, keys)] for case, unit, scores in rows)]


def _pairs(predicted: Mask, reference: Mask) -> tuple[dict[str, tuple[Mask, Mask]], bool]:
    ours, theirs = (
        Path(mask) if isinstance(mask, str | PathLike) else None for mask in (predicted, reference)
    )
    for path in filter(None, (ours, theirs)):
        with reading(path):
            path.stat()
    folders = [path for path in (ours, theirs) if path and path.is_dir()]
    if len(folders) == 2:
        return dict(pair_folders(*folders)), True
    if folders:
        raise VesselsegError(
            folders[0], "it is a folder and the other is not", "give two masks or two folders"
        )
    return {stem_of(ours) if ours else getattr(predicted, "name", "mask"): (predicted, reference)}, False


def _compare(predicted: Mask, reference: Mask, labels: list[str]) -> Comparison:
    ours, theirs = _as_segmentation(predicted), replace(_as_segmentation(reference), notes=())
    if (
        isinstance(predicted, str | PathLike)
        and (file := companion(Path(predicted), PROBABILITIES, ours.kind)).exists()
    ):
        if (probability := read_raster(file).values).shape != ours.mask.shape:
            raise VesselsegError(file, "it does not lie on its mask's grid", "write it again, or delete it")
        ours = replace(ours, probability=probability)
    if labels:
        theirs = with_labels(theirs, labels)
        if not ours.classes and (len(labels) > 1 or len(np.unique(ours.mask[ours.mask != 0])) < 2):
            ours = with_labels(ours, labels)
        elif not ours.classes:  # a prediction of many values, all of them the one class covered
            ours = with_labels(replace(ours, mask=np.minimum(ours.mask, 1)), labels)
    elif not ours.classes and theirs.classes and not ours.mask.any():
        ours = replace(ours, classes=theirs.classes)
    return Comparison.of(ours, theirs)


def _as_segmentation(mask: Mask) -> Segmentation:
    if isinstance(mask, Segmentation):
        return mask
    if not isinstance(mask, np.ndarray):
        return load_mask(mask)
    values = as_labels("the array", mask)
    if values.ndim == 2:
        return Segmentation(values, "frame", Geometry(values.shape))
    return Segmentation(values, "volume", Geometry(values.shape), ct_classes_in(values))
