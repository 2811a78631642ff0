"""Recognising a data set by its folders, and pairing its scans with their labels."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from napari_vesselseg.errors import ChoiceNeeded, VesselsegError, reading
from napari_vesselseg.io.cases import Case, find_cases, walk
from napari_vesselseg.io.formats import stem_of, suffix_of
from napari_vesselseg.io.load import load_case
from napari_vesselseg.io.pairing import masks_in
from napari_vesselseg.review.labels import mask_for
from napari_vesselseg.review.study import Study
from napari_vesselseg.scan import Kind
from napari_vesselseg.scan.labels import Target
from vesselseg_training.data.approved import approved_examples
from vesselseg_training.data.checks import refuse
from vesselseg_training.data.coco import coco_examples
from vesselseg_training.data.examples import Example, Labelled, content_of, outputs_taught
from vesselseg_training.data.patients import grouped, patient_of

_LAYOUTS = "a study with approved cases, images/ with labels/, or a data set as it is downloaded"


@dataclass(frozen=True)
class Wanted:
    """What the labels are read as."""

    is_ct: bool
    target: Target = "tree"
    labels: str | None = None
    patients: Path | None = None


@dataclass(frozen=True)
class _Pairs:
    scans: dict[str, Case]
    masks: dict[str, Path]
    labels: str | None = None
    """What the layout says its CT labels mean."""


def find_examples(folder: Path, wanted: Wanted) -> list[Example]:
    """Reads no pixels. A scan without a label, or a label without a scan, is refused by name."""
    if not folder.is_dir():
        raise VesselsegError(folder, "there is no such folder", f"give {_LAYOUTS}")
    if pairs := _named_folders(folder):
        examples = _paired(pairs, wanted)
    else:
        examples = (
            coco_examples(folder)
            or approved_examples(Study.open([folder]).entries, wanted.is_ct, wanted.target)
            or _paired(_imagecas(folder) or _side_by_side(folder), wanted)
        )
    return grouped(examples, wanted.patients or folder / "patients.csv", required=bool(wanted.patients))


def first_case(folder: Path) -> Case:
    """Any one scan of a data set, which tells X-ray from CT."""
    pairs = _named_folders(folder) if folder.is_dir() else None
    return next(iter(pairs.scans.values() if pairs else find_cases([folder])))


def _child(folder: Path, *names: str) -> Path | None:
    with reading(folder):
        return next((path for path in sorted(folder.glob("*/")) if path.name.lower() in names), None)


def _cases(*folders: Path) -> dict[str, Case]:
    return {case.name: case for case in find_cases(folders)}


def _named_folders(folder: Path) -> _Pairs | None:
    """images/ with labels/, nnU-Net's layout, and ASOCA's two."""
    if (images := _child(folder, "images")) and (labels := _child(folder, "labels", "masks")):
        return _Pairs(scans := _cases(images), masks_in(labels, scans))
    if (images := _child(folder, "imagestr")) and (labels := _child(folder, "labelstr")):
        scans = {name.removesuffix("_0000"): case for name, case in _cases(images).items()}
        return _Pairs(scans, masks_in(labels, scans), _nnunet_labels(folder / "dataset.json"))
    groups = [
        (images, labels)
        for place in (folder, *sorted(folder.glob("*/")))
        if (images := _child(place, "ctca", "train"))
        and (labels := _child(place, "annotations", "train_masks"))
    ]
    if groups:
        scans = _cases(*(images for images, _ in groups))
        return _Pairs(scans, {k: v for _, labels in groups for k, v in masks_in(labels).items()}, "coronary")
    return None


def _nnunet_labels(path: Path) -> str | None:
    if not path.is_file():
        return None
    with reading(path):
        labels = json.loads(path.read_text("utf-8-sig"))["labels"]
        by_value = {str(v): k for k, v in labels.items()} | labels  # version 1 has them the other way round
    names = [str(by_value[value]).lower() for value in "12" if value in by_value]
    meanings = ["aorta" if "aort" in n else "coronary" if re.search("coron|arter", n) else "" for n in names]
    return ",".join(meanings) if all(meanings) else None


def _imagecas(folder: Path) -> _Pairs | None:
    """`7.img.nii.gz` beside `7.label.nii.gz`, or `7/img.nii.gz` beside `7/label.nii.gz`."""

    def ending_in(word: str) -> dict[str, Path]:
        found = (path for path in walk(folder) if suffix_of(path) and stem_of(path).split(".")[-1] == word)
        return {stem_of(path).rpartition(".")[0] or path.parent.name: path for path in found}

    scans = {name: Case(name, path) for name, path in ending_in("img").items()}
    return _Pairs(scans, ending_in("label"), "coronary") if scans else None


def _side_by_side(folder: Path) -> _Pairs:
    """`7.pgm` beside `7_gt.pgm`, as in DCA1."""
    scans = _cases(folder)
    if problem := next((case.problem for case in scans.values() if case.path == folder), None):
        raise problem
    own = {case.path for case in scans.values()}
    has_masks = any(suffix_of(path) and path not in own for path in walk(folder))
    if not has_masks or any(case.series for case in scans.values()):
        raise VesselsegError(folder, "it holds no labelled or approved case of this kind", f"give {_LAYOUTS}")
    return _Pairs(scans, {name: path for name, path in masks_in(folder).items() if path not in own})


def _paired(pairs: _Pairs, wanted: Wanted) -> list[Example]:
    def alone(paths: Iterable[Path], cause: str) -> list[VesselsegError]:
        return [VesselsegError(path, cause, "add it, or remove the case") for path in paths]

    scans, masks = pairs.scans, pairs.masks
    refuse(
        alone((case.path for name, case in scans.items() if name not in masks), "its label is missing")
        + alone((path for name, path in masks.items() if name not in scans), "its scan is missing")
    )
    wanted = replace(wanted, labels=wanted.labels or pairs.labels)
    return [
        Example(name, partial(_read, case, masks[name], wanted), patient_of(case))
        for name, case in scans.items()
    ]


def _read(case: Case, label: Path, wanted: Wanted) -> list[Labelled]:
    stacks: dict[bool, Kind] = {True: "volume", False: "cine"}
    try:
        scan = load_case(case)
    except ChoiceNeeded:
        scan = load_case(case, kind=stacks[wanted.is_ct])
    if (scan.kind == "volume") != wanted.is_ct:
        raise VesselsegError(case.path, "the model is for another kind of scan", "keep X-ray and CT apart")
    found = mask_for(scan, label, wanted.labels)
    if not found.mask.any():
        raise VesselsegError(label, "the label is empty", "mend it, or remove the case")
    content = content_of(scan.pixels)
    if wanted.is_ct:
        return [Labelled(scan, found.mask, tuple(found.classes.values()), content)]
    covers = outputs_taught(wanted.target, found.mask)
    if scan.kind == "frame":
        return [Labelled(scan, found.mask, covers, content)]
    marked = [index for index, frame in enumerate(found.mask) if frame.any()]  # the rest were not labelled
    return [Labelled(scan.frame(index), found.mask[index], covers, content) for index in marked]
