"""Exporting a case or a study, for the panel and the command line alike."""

import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.export import masks, shapes
from napari_vesselseg.export.dataset import DataSets
from napari_vesselseg.export.destination import Destination
from napari_vesselseg.export.formats import Format
from napari_vesselseg.export.pictures import Previews, thumbnails
from napari_vesselseg.export.report import Report
from napari_vesselseg.export.sheet import write_sheets
from napari_vesselseg.export.subject import Exported
from napari_vesselseg.export.tables import Tables
from napari_vesselseg.inference.process import Progress
from napari_vesselseg.review.bulk import for_each
from napari_vesselseg.review.document import Document
from napari_vesselseg.review.labels import mask_for
from napari_vesselseg.review.study import Entry, Study
from napari_vesselseg.scan import Kind


def _write_seg(case: Exported, to: Destination) -> None:
    from napari_vesselseg.export.seg import write_seg  # highdicom's codes take a second to import

    write_seg(case, to)


_WRITERS: dict[Format, Callable[[Exported, Destination], None]] = {
    "nifti": masks.write_nifti,
    "nrrd": masks.write_nrrd,
    "tiff": masks.write_tiff,
    "png": masks.write_png,
    "seg": _write_seg,
    "stl": shapes.write_stl,
    "vtp": shapes.write_vtp,
}


@dataclass(frozen=True)
class Outcome:
    files: list[Path]
    failures: list[str]


@dataclass(frozen=True)
class Export:
    study: Study
    entries: list[Entry]
    formats: Collection[Format]
    masks: Mapping[str, Path] = field(default_factory=dict)
    """By case name, to take the place of the reviewed mask."""
    labels: str | None = None
    series: str | None = None
    kind: Kind | None = None
    on_screen: tuple[Entry, Exported] | None = None
    """The open case, which may hold more than has been saved."""

    def has_mask(self, entry: Entry) -> bool:
        is_open = self.on_screen is not None and self.on_screen[0] is entry
        return (
            is_open
            or entry.name in self.masks
            or bool(entry.record and (entry.record.basis.model or entry.record.edited))
        )

    def preview(self, progress: Progress, cancel: threading.Event) -> Previews:
        """The scans' own pictures that would leave. A case that cannot be read is reported by `write`."""
        previews: Previews = {}
        self._for_each(lambda case: self._add_previews(case, previews), progress, cancel)
        return previews

    def write(
        self,
        folder: Path,
        progress: Progress,
        cancel: threading.Event,
        *,
        overwrite: bool = False,
        withheld: frozenset[int] = frozenset(),
        sheets: bool = False,
    ) -> Outcome:
        """No picture of the `withheld` case numbers leaves. `sheets` previews those that do, in files."""
        sources = [file for entry in self.study.entries for file in entry.case.files] + [*self.masks.values()]
        to = Destination(folder, frozenset(file.resolve() for file in sources), overwrite)
        gatherers: list[Tables | Report | DataSets] = [Tables(to)] if "csv" in self.formats else []
        gatherers += [Report(to, withheld)] if "report" in self.formats else []
        gatherers += [DataSets(to, withheld)] if "nnunet" in self.formats else []
        failures: list[str] = []
        previews: Previews = {}

        def attempt(work: Callable[..., None], *arguments: object) -> None:
            """A format that a case cannot have does not cost it the others."""
            try:
                work(*arguments)
            except VesselsegError as failure:
                failures.append(str(failure))

        def one(case: Exported) -> None:
            for name in (name for name in _WRITERS if name in self.formats):
                attempt(_WRITERS[name], case, to)
            for gatherer in gatherers:
                attempt(gatherer.add, case)
            if sheets and case.number not in withheld:
                self._add_previews(case, previews)

        unread = self._for_each(one, progress, cancel)
        for gatherer in gatherers:
            attempt(gatherer.finish)
        attempt(write_sheets, previews, to)
        return Outcome([path for path in to.written if path.exists()], list(dict.fromkeys(unread + failures)))

    def _add_previews(self, case: Exported, previews: Previews) -> None:
        if found := thumbnails(case, report="report" in self.formats, data_set="nnunet" in self.formats):
            previews[case.number] = found

    def _for_each(
        self, work: Callable[[Exported], None], progress: Progress, cancel: threading.Event
    ) -> list[str]:
        if not (entries := [entry for entry in self.entries if self.has_mask(entry)]):
            if problem := next((entry.case.problem for entry in self.entries if entry.case.problem), None):
                raise problem
            subject = self.entries[0].name if len(self.entries) == 1 else self.study.folder or "The study"
            raise VesselsegError(
                subject, "it has no mask to export", "find its vessels first, or give --mask"
            )
        numbers = {entry: number for number, entry in enumerate(self.study.entries, 1)}
        return for_each(entries, lambda entry: work(self._open(entry, numbers[entry])), progress, cancel)

    def _open(self, entry: Entry, number: int) -> Exported:
        if self.on_screen and self.on_screen[0] is entry:
            return self.on_screen[1]
        stored = entry.open(series=self.series, kind=self.kind)
        document = stored.document
        if path := self.masks.get(entry.name):
            mask = mask_for(document.scan, path, self.labels)
            if (mask.mask != document.mask).any():  # what the review says is not about this mask
                document = Document(document.scan)
                document.replace_mask(mask.mask, mask.classes)
        return Exported(document, number, entry.slices_of(stored.record))
