"""The open study and case. The sections, the layers and the tools all follow this."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from qtpy.QtCore import QObject, Signal

from napari_vesselseg.errors import ChoiceNeeded, VesselsegError
from napari_vesselseg.inference.process import Progress
from napari_vesselseg.review.autosave import Autosave
from napari_vesselseg.review.bulk import Finder
from napari_vesselseg.review.document import Document
from napari_vesselseg.review.record import Calibration
from napari_vesselseg.review.study import Entry, Study
from napari_vesselseg.scan import Scan
from napari_vesselseg.widgets import dialogs
from napari_vesselseg.widgets.activity import Activity
from napari_vesselseg.widgets.ahead import Ahead, Opened, opened
from napari_vesselseg.widgets.jobs import Jobs


class Session(QObject):
    study_changed = Signal()
    case_changed = Signal()
    """Another case, or none, is open, or the open one has a new calibration."""
    mask_changed = Signal()
    frame_changed = Signal()
    changed = Signal()
    """Any of the above, or anything else that a section shows."""
    settling = Signal()
    """The document is about to be changed or left, so whatever is held elsewhere must go into it now."""

    def __init__(self) -> None:
        super().__init__()
        self.jobs = Jobs()
        self.activity = Activity(self.jobs)
        self.ahead = Ahead(self.jobs, self._after_change)
        self.finder = Finder({})
        self.study: Study | None = None
        self.order: list[Entry] = []
        """The cases that Previous and Next go through."""
        self.entry: Entry | None = None
        self.autosave: Autosave | None = None
        self.frame = 0
        self.question: ChoiceNeeded | None = None
        """What must be chosen before `entry` can be opened."""
        self._mask_version = 0
        self._calibration: Calibration | None = None
        self._queued: Callable[[], None] | None = None
        self.activity.changed.connect(self._activity_changed)

    @property
    def document(self) -> Document | None:
        return self.autosave.case.document if self.autosave else None

    @property
    def editable(self) -> Document | None:
        """The document, unless a job is running that may replace it."""
        return None if self.activity.task else self.document

    def open(self, paths: Iterable[Path], scan: Scan | None = None, series: str | None = None) -> None:
        """`scan` is the case to show, when it has been read already, and `series` the one chosen for it."""
        self._open_study(lambda: Study.open(paths), scan, series)

    def open_scan(self, make: Callable[[], Scan]) -> None:
        self._open_study(lambda: Study.of_scan(make()))

    def _open_study(
        self, make: Callable[[], Study], scan: Scan | None = None, series: str | None = None
    ) -> None:
        if self.activity.task:
            self._queued = lambda: self._open_study(make, scan, series)
            self.activity.cancel()
            return

        def finished(future: Future[Study]) -> None:
            study = future.result()
            if scan and (entry := next((e for e in study.entries if scan.sources[0] in e.case.files), None)):
                self._go(study, entry, scan=scan, series=series)
            elif len(study.entries) == 1 and not study.entries[0].record and study.entries[0].case.problem:
                raise study.entries[0].case.problem
            else:
                self._go(study, study.resume())

        self.activity.start("Opening", lambda *_: make(), finished)

    def go(self, entry: Entry, **choices: Any) -> None:
        """Save this case and open another. `choices` are those of `Entry.open`."""
        if self.study:
            self._go(self.study, entry, **choices)

    def neighbour(self, step: int) -> Entry | None:
        index = self.order.index(self.entry) + step if self.entry in self.order else 0
        return self.order[index] if 0 <= index < len(self.order) else None

    def step(self, step: int) -> None:
        if entry := self.neighbour(step):
            self.go(entry)

    def _go(self, study: Study, entry: Entry, *, discard: bool = False, **choices: Any) -> None:
        self.settling.emit()
        leaving = self.autosave

        def work(_: Progress, cancel: threading.Event) -> Opened:
            if leaving and not discard:
                leaving.flush()
            if study is not self.study:
                self.ahead.stop()
                self.ahead.wait()
            study.remember(entry)
            return (None if choices else self.ahead.take(entry)) or opened(entry.open(**choices))

        def finished(future: Future[Opened]) -> None:
            if leaving and not discard and not leaving.case.is_saved:
                if not leaving.failure or self.may_drop_edits("Leave and lose them"):
                    self._go(study, entry, discard=leaving.failure is not None, **choices)
            elif (
                future.exception()
                and len(study.entries) == 1
                and not isinstance(future.exception(), ChoiceNeeded)
            ):
                future.result()  # a file that cannot be read does not close the case that is open
            else:
                self._arrive(study, entry, future)

        self.activity.start("Opening", work, finished, can_cancel=self.ahead.is_working)

    def may_drop_edits(self, action: str) -> bool:
        assert self.autosave
        return dialogs.confirm(f"The latest edits are not saved.\n\n{self.autosave.failure}", action)

    def _arrive(self, study: Study, entry: Entry, future: Future[Opened]) -> None:
        self._let_go()
        self.entry, self.question = entry, None
        if study is not self.study:
            self.study, self.order = study, list(study.entries)
            self.study_changed.emit()
        try:
            stored, self.frame = future.result()
            self.autosave = Autosave(stored, lambda: self.jobs.post(self._after_change))
            self._mask_version, self._calibration = stored.document.mask_version, stored.document.calibration
            stored.document.listeners.append(self._after_change)
        except ChoiceNeeded as question:
            self.question = question
        finally:
            self.case_changed.emit()
            self._after_change()

    def _let_go(self) -> None:
        if self.autosave:
            self._note_record()
            self.autosave.stop()
            self.autosave = None

    def _note_record(self) -> None:
        if self.autosave and self.entry:
            self.entry.follow(self.autosave.case)

    def _after_change(self) -> None:
        self._note_record()
        if document := self.document:
            if document.calibration != self._calibration:  # every layer and length is on another scale
                self._calibration = document.calibration
                self.case_changed.emit()
            if document.mask_version != self._mask_version:
                self._mask_version = document.mask_version
                self.mask_changed.emit()
            # Not before this case has its mask, or the user's own request would have to wait.
            if document.has_mask and not self.activity.task:
                self.ahead.prepare(self.neighbour(1), self.finder)
        self.changed.emit()

    def _activity_changed(self) -> None:
        if self._queued and not self.activity.task:
            queued, self._queued = self._queued, None
            queued()
        self.changed.emit()

    def cancel(self) -> None:
        self.activity.cancel()
        self.ahead.stop()

    def set_frame(self, frame: int) -> None:
        if frame != self.frame:
            self.frame = frame
            self.frame_changed.emit()
            self.changed.emit()

    def change(self, action: Callable[[Document], object]) -> bool:
        """Do something to the open document, and say why if that is refused."""
        if document := self.editable:
            self.settling.emit()
            with self.activity.reporting():
                action(document)
                return True
        return False

    def find(self) -> None:
        self.settling.emit()
        if not (document := self.editable):
            return
        question = (
            "This replaces the mask, with your corrections and any approval. Undo brings the mask back."
        )
        if (document.edited or document.decision) and not dialogs.confirm(question, "Find vessels again"):
            return
        finder, scan = self.finder, document.scan

        def work(progress: Progress, cancel: threading.Event) -> Callable[[], None]:
            return document.plan_prediction(finder.find(scan, progress, cancel), finder.target_for(scan))

        def finished(future: Future[Callable[[], None]]) -> None:
            self.settling.emit()
            future.result()()

        self.activity.start("Finding vessels", work, finished, can_cancel=True)

    def save_for_closing(self) -> bool:
        """False when the save failed and the user would rather stay."""
        self.settling.emit()
        try:
            if self.autosave:
                self.autosave.flush()
        except VesselsegError:
            return self.may_drop_edits("Close and lose them")
        return True

    def close(self) -> None:
        self.jobs.close()
        self.cancel()
        self._let_go()
