"""A worklist: the cases of a folder, with how far each has come."""

import glob
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from napari_vesselseg.atomic import replacing
from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.io.cases import Case, find_cases
from napari_vesselseg.io.ct_series import Series
from napari_vesselseg.io.formats import STUDY_FOLDER, stem_of
from napari_vesselseg.io.load import load_case
from napari_vesselseg.models.store import home
from napari_vesselseg.review.record import Record, Status, fingerprint, read_record
from napari_vesselseg.review.shelf import Shelf, study_folders
from napari_vesselseg.review.storage import StoredCase
from napari_vesselseg.scan import Kind, Scan

_POSITION_FILE = "study.json"

_Reviews = dict[Path, dict[str, Record]]
"""By source file, then by part."""


class _Position(BaseModel):
    format_version: Literal[1] = 1
    current: str
    """The case that was open last, relative to the study's folder."""


@dataclass(eq=False)
class Entry:
    case: Case
    record: Record | None = None
    scan: Scan | None = None
    """For a case that has no file, such as a sample."""

    @property
    def name(self) -> str:
        return self.case.name

    @property
    def status(self) -> Status:
        return self.record.status if self.record else "new"

    @property
    def doubt(self) -> float | None:
        return self.record.basis.doubt if self.record else None

    def series_of(self, record: Record) -> str | None:
        """The CT series or phase that a record is about."""
        anchors = _anchors(self.case).items()
        matching = (key for key, (path, part) in anchors if (path.name, part) == (record.source, record.part))
        return next(matching, None) if anchors else record.part or None

    def slices_of(self, record: Record) -> Series | None:
        return self.case.series.get(self.series_of(record) or "")

    def open(
        self, *, series: str | None = None, kind: Kind | None = None, scan: Scan | None = None
    ) -> StoredCase:
        """Load the scan, unless it is given, and its review. Earlier choices are not asked for again."""
        if self.scan:
            version = zlib.crc32(
                repr(fingerprint(self.scan)).encode()
            )  # a sample may change between releases
            shelf = Shelf((home() / "studies" / "samples" / f"{self.name} {version:08x}",))
            return StoredCase(self.scan, shelf, self.name)
        case, record = self.case, self.record
        if record and not scan:
            series, kind = series or self.series_of(record), kind or record.kind
        scan = scan or load_case(case, series=series, kind=kind)
        anchors = _anchors(case)
        source, part = anchors[series or next(iter(anchors))] if anchors else (case.path, series or "")
        stored = StoredCase(scan, Shelf.beside(source, part), source.name, part)
        self.follow(stored)
        return stored

    def follow(self, stored: StoredCase) -> None:
        """Take on the case's record, once it has been saved."""
        if stored.folder:
            self.record = stored.record


def _anchors(case: Case) -> dict[str, tuple[Path, str]]:
    """For each CT series, its first slice's file and frame, which its review is named after."""
    firsts = {key: series.slices[0] for key, series in case.series.items()}
    return {key: (first.path, str(first.frame or "")) for key, first in firsts.items()}


class Study:
    def __init__(self, entries: list[Entry], folder: Path | None = None) -> None:
        self.entries, self.folder = entries, folder

    @classmethod
    def open(cls, paths: Iterable[Path], skip: Path | None = None) -> Study:
        """Reads headers and records only. A review whose source has gone is listed with that problem."""
        paths = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100
        paths = [path.parent if path.name in (STUDY_FOLDER, "DICOMDIR") else path for path in paths]
        cases = find_cases(paths, skip)
        folder = paths[0] if len(paths) == 1 and paths[0].is_dir() else None
        sources = {path for case in cases for path, _ in _anchors(case).values() or [(case.path, "")]}
        places = {path.parent for path in sources} | set(_reviewed_folders(folder) if folder else ())
        reviews = _read_reviews(
            places, f"{glob.escape(next(iter(sources)).name)}*" if len(sources) == 1 and not folder else "*"
        )
        entries = [Entry(case, _latest(case, reviews)) for case in cases]
        orphans = [
            _orphan(source, parts)
            for source, parts in reviews.items()
            if folder and folder in source.parents and not source.exists()
        ]
        return cls(
            [e for e in entries if not (orphans and e.case.problem and e.case.path == folder)] + orphans,
            folder,
        )

    @classmethod
    def of_scan(cls, scan: Scan) -> Study:
        return cls([Entry(Case(scan.name, Path(scan.name)), scan=scan)])

    def worklist(
        self, status: Status | None = None, search: str = "", *, doubtful_first: bool = False
    ) -> list[Entry]:
        """`search` looks in names and notes. Cases that no model has seen have no doubt, and come last."""
        words = search.casefold().split()
        chosen = [
            entry
            for entry in self.entries
            if status in (None, entry.status)
            and all(
                word in f"{entry.name} {entry.record.note if entry.record else ''}".casefold()
                for word in words
            )
        ]
        return (
            sorted(chosen, key=lambda entry: 1 if entry.doubt is None else -entry.doubt)
            if doubtful_first
            else chosen
        )

    def resume(self) -> Entry:
        """Where the user stopped, or else the first case that can be read."""
        if self.folder:
            files = [
                file for folder in study_folders(self.folder) if (file := folder / _POSITION_FILE).is_file()
            ]
            with suppress(OSError, ValueError):  # a bookmark, so nothing is lost without it
                current = _Position.model_validate_json(max(files, key=os.path.getmtime).read_bytes()).current
                return next(
                    (entry for entry in self.entries if entry.case.path == self.folder / current),
                    self.entries[0],
                )
        return next((entry for entry in self.entries if not entry.case.problem), self.entries[0])

    def remember(self, entry: Entry) -> None:
        if self.folder and len(self.entries) > 1:
            position = _Position(current=entry.case.path.relative_to(self.folder).as_posix())
            for folder in Shelf(study_folders(self.folder)).writable:
                with suppress(VesselsegError):
                    with replacing(folder / _POSITION_FILE) as draft:
                        draft.write_text(position.model_dump_json(indent=1), "utf-8")
                    return


def _reviewed_folders(folder: Path) -> Iterator[Path]:
    for parent, folders, _ in os.walk(folder):
        if STUDY_FOLDER in folders:
            folders.remove(STUDY_FOLDER)
            yield Path(parent)


def _read_reviews(places: set[Path], pattern: str) -> _Reviews:
    reviews: _Reviews = {}
    for place in places:
        for shelf in (shelf for folder in study_folders(place) for shelf in folder.glob(pattern + "/")):
            with suppress(VesselsegError):  # reported when the case is opened
                if record := read_record(shelf):
                    parts = reviews.setdefault(place / record.source, {})
                    parts[record.part] = max(record, parts.get(record.part, record), key=lambda r: r.revision)
    return reviews


def _newest(records: Iterable[Record]) -> Record | None:
    return max(records, key=lambda record: record.saved.timestamp() if record.saved else 0, default=None)


def _latest(case: Case, reviews: _Reviews) -> Record | None:
    if not case.series:
        return _newest(reviews.get(case.path, {}).values())
    return _newest(filter(None, (reviews.get(path, {}).get(part) for path, part in _anchors(case).values())))


def _orphan(source: Path, parts: dict[str, Record]) -> Entry:
    problem = VesselsegError(source, "the source is missing, though its review is safe", "put the file back")
    return Entry(Case(stem_of(source), source, problem=problem), _newest(parts.values()))
