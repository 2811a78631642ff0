"""Matching the masks in a folder to cases, by name."""

from collections.abc import Collection
from pathlib import Path

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.io.cases import walk
from napari_vesselseg.io.ct_series import group_by
from napari_vesselseg.io.formats import (
    PROBABILITIES,
    RESAMPLED,
    SUFFIXES,
    stem_of,
    suffix_of,
    without_mask_ending,
)


def masks_in(folder: Path, known: Collection[str] = ()) -> dict[str, Path]:
    """The masks under `folder` by case name, with `_gt` and the like set aside unless the name is `known`."""

    def name(path: Path) -> str:
        stem = stem_of(path)
        return stem if stem in known else without_mask_ending(stem)

    files = [path for path in walk(folder) if SUFFIXES.get(suffix_of(path), "dicom") != "dicom"]
    stems = {stem_of(path) for path in files}
    companions = {stem + ending for stem in stems for ending in (PROBABILITIES, RESAMPLED)}
    masks = {}
    for case, paths in group_by((path for path in files if stem_of(path) not in companions), name).items():
        marked = [path for path in paths if stem_of(path) != case] or paths  # 7_gt beside the image 7
        if len(marked) > 1:
            raise VesselsegError(
                marked[0], f"{marked[1]} has the same case name", "keep one mask for each case"
            )
        masks[case] = marked[0]
    if not masks:
        raise VesselsegError(folder, "the folder holds no mask", "choose another folder")
    return masks


def pair_folders(predicted: Path, reference: Path) -> dict[str, tuple[Path, Path]]:
    ours, theirs = masks_in(predicted), masks_in(reference)
    alone = [path for a, b in ((ours, theirs), (theirs, ours)) for case, path in a.items() if case not in b]
    if alone:
        others = f", nor have {len(alone) - 1} more" if len(alone) > 1 else ""
        cause = f"it has no partner in the other folder{others}"
        raise VesselsegError(alone[0], cause, "give both folders the same cases")
    return {case: (path, theirs[case]) for case, path in ours.items()}
