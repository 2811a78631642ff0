"""Finding the cases in files and folders, and naming them."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from napari_vesselseg.errors import VesselsegError, reading
from napari_vesselseg.io.ct_series import Series, Slice, find_series, group_by, slices_of
from napari_vesselseg.io.dicom import read_header, role_of
from napari_vesselseg.io.formats import (
    EXPORT_FOLDER,
    MAX_FILES,
    PROBABILITIES,
    RESAMPLED,
    STUDY_FOLDER,
    format_of,
    stem_of,
    without_mask_ending,
)

_DISC_INDEX = "DICOMDIR"


@dataclass(frozen=True)
class Case:
    """One file, or the CT series of one study. No pixel has been read yet."""

    name: str
    path: Path
    series: dict[str, Series] = field(default_factory=dict, repr=False)
    problem: VesselsegError | None = None
    """Raised on loading, so that the other cases of a batch still finish."""

    @property
    def files(self) -> set[Path]:
        return {one.path for series in self.series.values() for one in series.slices} or {self.path}


def find_cases(inputs: Iterable[Path], skip: Path | None = None) -> list[Case]:
    """The cases in `inputs`, each once and under a name of its own. The folder `skip` is not entered."""
    cases: list[Case] = []
    seen: set[Path] = set()
    for given in inputs:
        path = Path(os.path.abspath(given.expanduser()))  # noqa: PTH100 - resolve() would rename a link
        if path in seen:
            continue
        try:
            found = _cases_at(path, skip)
        except VesselsegError as problem:
            found = [Case(stem_of(path), path, problem=problem)]
        for case in found:
            if not (files := case.files) <= seen:
                seen |= files
                cases.append(case)
    return _named_apart(cases)


def _cases_at(path: Path, skip: Path | None) -> list[Case]:
    with reading(path):
        path.stat()
        if path.name.upper() == _DISC_INDEX and path.is_file():
            path = path.parent
        if not path.is_dir():
            return [_case_of_file(path)]
        cases = _sort_out(list(walk(path, skip)))
    if not cases:
        raise VesselsegError(path, "the folder holds no angiogram or CT series", "choose another folder")
    return cases


def _natural(name: object) -> list[str]:
    return [part.zfill(24) if part.isdigit() else part for part in re.split(r"(\d+)", str(name).lower())]


def walk(folder: Path, skip: Path | None = None) -> Iterator[Path]:
    """The visible files under `folder`, with 2 before 10. `labels` beside `images` is not entered."""
    skipped = skip and skip.resolve()
    entered, count = set(), 0
    for parent, folders, files in os.walk(folder, followlinks=True):
        entered.add(Path(parent).resolve())
        if (count := count + len(files) + len(folders)) > MAX_FILES:
            raise VesselsegError(
                folder, f"it is past the limit of {MAX_FILES:,} files", "open a folder inside it"
            )
        has_images = any(name.lower().startswith("images") for name in folders)
        ignored = (".", "__macosx", STUDY_FOLDER, EXPORT_FOLDER, *(("labels", "masks") if has_images else ()))
        visible = (name for name in folders if not name.lower().startswith(ignored))
        inner = (
            name
            for name in visible
            if (real := Path(parent, name).resolve()) != skipped and real not in entered
        )
        folders[:] = sorted(inner, key=_natural)
        paths = (Path(parent, name) for name in sorted(files, key=_natural) if not name.startswith("."))
        yield from filter(Path.is_file, paths)


def _case_of_file(path: Path) -> Case:
    """A CT slice stands for its whole series; any other file for itself."""
    is_dicom = format_of(path) == "dicom" and path.stat().st_size
    if not is_dicom or role_of(header := read_header(path)) != "ct":
        return Case(stem_of(path), path)
    own = slices_of(path, header)
    if len(own) > 1:
        return Case(stem_of(path), path, find_series(own))
    siblings = sorted(p for p in path.parent.iterdir() if p.is_file() and not p.name.startswith("."))
    for case in _sort_out(siblings):
        for key, series in case.series.items():
            if any((one.uid, one.height_mm) == (own[0].uid, own[0].height_mm) for one in series.slices):
                return replace(case, series={key: series})
    raise _single_slice(path)


def _single_slice(path: Path) -> VesselsegError:
    return VesselsegError(path, "it is a single CT slice", "put it in one folder with the rest of its series")


def _sort_out(files: list[Path]) -> list[Case]:
    """CT studies and single files, less whatever only accompanies them."""
    slices: list[Slice] = []
    singles: list[Case] = []
    loose: list[Path] = []
    for path in files:
        try:
            kind = format_of(path)
            if kind != "dicom":
                loose += [path] if kind else []
            elif (role := role_of(header := read_header(path))) == "ct":
                with reading(path):
                    slices += slices_of(path, header)
            elif role == "xray":
                singles.append(Case(stem_of(path), path))
        except VesselsegError as problem:
            singles.append(Case(stem_of(path), path, problem=problem))

    # A damaged file among slices is probably one of them, and a picture there is a preview.
    ct_folders = {one.path.parent for one in slices if one.frame == 0} - {
        s.path.parent for s in slices if s.frame
    }
    broken = {case.path.parent: case.problem for case in singles if case.problem}
    singles = [case for case in singles if not (case.problem and case.path.parent in ct_folders)]
    discs = {path.parent for path in files if path.name.upper() == _DISC_INDEX}
    loose = [path for path in loose if path.parent not in ct_folders and discs.isdisjoint(path.parents)]
    singles += [Case(stem_of(path), path) for path in _without_masks(loose)]
    studies = [_study(members, broken) for members in group_by(slices, lambda one: one.study).values()]
    return sorted(singles + studies, key=lambda case: _natural(case.path))


def _without_masks(paths: list[Path]) -> list[Path]:
    """Leave out `7_gt` and the like where it lies beside `7`."""
    stems = {(path.parent, stem_of(path)) for path in paths}

    def accompanies(path: Path) -> bool:
        stem = stem_of(path)
        case = without_mask_ending(stem.removesuffix(PROBABILITIES).removesuffix(RESAMPLED))
        return case != stem and (path.parent, case) in stems

    return [path for path in paths if not accompanies(path)]


def _study(slices: list[Slice], broken: dict[Path, VesselsegError]) -> Case:
    series = find_series(slices)
    if not series:
        return Case(stem_of(slices[0].path), slices[0].path, problem=_single_slice(slices[0].path))
    files = {one.path for volume in series.values() for one in volume.slices}
    path = Path(os.path.commonpath(list(files)))
    problem = next((broken[file.parent] for file in files if len(files) > 1 and file.parent in broken), None)
    return Case(stem_of(path) if len(files) == 1 else path.name, path, series, problem)


def _named_apart(cases: list[Case]) -> list[Case]:
    """Tell clashing names apart by relative path, then by extension, then by number."""

    def by_path(rivals: list[Case]) -> list[str]:
        levels = zip(*(rival.path.parent.parts for rival in rivals), strict=False)
        shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
        return ["_".join([*case.path.parent.parts[max(shared, 1) :], case.name]) for case in rivals]

    def by_extension(rivals: list[Case]) -> list[str]:
        return [
            case.name + case.path.name.removeprefix(stem_of(case.path)).replace(".", "_") for case in rivals
        ]

    def by_number(rivals: list[Case]) -> list[str]:
        return [f"{case.name}_{number}" for number, case in enumerate(rivals, 1)]

    for rename in (by_path, by_extension, by_number):
        groups = group_by(range(len(cases)), lambda index: cases[index].name.casefold())
        for indices in (indices for indices in groups.values() if len(indices) > 1):
            for index, name in zip(indices, rename([cases[index] for index in indices]), strict=True):
                cases[index] = replace(cases[index], name=name)
    return cases
