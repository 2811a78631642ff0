"""The fine-tuning job behind Improve model. It runs beside the review, and holds nothing up."""

import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from qtpy.QtCore import QObject, Signal
from vesselseg_training.data.approved import teaches
from vesselseg_training.improve.gate import Outcome
from vesselseg_training.improve.job import MINUTES, Job, fine_tuned
from vesselseg_training.process import Update

from napari_vesselseg.errors import Cancelled, VesselsegError
from napari_vesselseg.models.card import Modality
from napari_vesselseg.models.store import chosen_name, import_model
from napari_vesselseg.review.study import Entry
from napari_vesselseg.scan.labels import Target
from napari_vesselseg.widgets.session import Session


@dataclass(frozen=True)
class Lesson:
    """The approved cases that teach one model one target."""

    modality: Modality
    target: Target
    entries: list[Entry]


@dataclass(frozen=True)
class Finished:
    outcome: Outcome
    pictures: list[bytes]


class Improver(QObject):
    changed = Signal()
    finished = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._cancel, self._deadline = session, threading.Event(), 0.0
        self.doing = ""
        """Empty while no job runs."""
        self.curve: list[tuple[float, float]] = []
        """The share of the time that had passed, and the soft Dice then."""
        self.result: Finished | None = None
        self.failure = ""
        self.patients: Path | None = None

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def lesson(self) -> Lesson | None:
        """For the open kind of scan: the target that is being marked, or else the one with most approvals."""
        session = self._session
        if not (session.study and session.document):
            return None
        approved = [entry for entry in session.study.entries if entry.status == "approved" and not entry.scan]
        is_ct = session.document.scan.kind == "volume"
        targets: list[Target] = ["tree"] if is_ct else [session.finder.target, "tree", "major"]
        lessons = [
            Lesson(
                "ct" if is_ct else "xray", target, [e for e in approved if teaches(e.record, is_ct, target)]
            )
            for target in targets
        ]
        return lessons[0] if lessons[0].entries else max(lessons, key=lambda lesson: len(lesson.entries))

    def start(self, minutes: float | None) -> None:
        session = self._session
        session.settling.emit()
        if self.doing or not (session.study and (lesson := self.lesson()) and lesson.entries):
            return
        autosave, folder, finder = session.autosave, session.study.folder, session.finder
        cancel = self._cancel = threading.Event()
        self.doing, self.curve, self.result, self.failure = "Starting", [], None, ""
        self._deadline = time.monotonic() + 60 * (minutes or MINUTES[lesson.modality])

        def work() -> Finished:
            if autosave:
                autosave.flush()
            job = Job(
                data=[folder] if folder else [min(entry.case.files) for entry in lesson.entries],
                model=finder.models.get(lesson.modality) or chosen_name(lesson.modality),
                target=lesson.target,
                patients=self.patients,
                minutes=minutes,
                device=finder.device,
                from_panel=True,
            )
            with fine_tuned(
                job, lambda update: session.jobs.post(lambda: self._follow(update)), cancel
            ) as result:
                if result.outcome.verdict != "worse":
                    import_model(result.model)
                return Finished(result.outcome, [file.read_bytes() for file in result.pictures])

        session.jobs.run(work, self._finish)
        self.changed.emit()

    def cancel(self) -> None:
        self._cancel.set()

    def _follow(self, update: Update) -> None:
        self.doing = update.doing
        if update.dice is not None:
            self.curve.append((update.done, update.dice))
        self.changed.emit()

    def _finish(self, future: Future[Finished]) -> None:
        self.doing = ""
        try:
            self.result = future.result()
            self.finished.emit()
        except Cancelled:
            pass
        except VesselsegError as error:
            self.failure = error.brief
        finally:
            self.changed.emit()
