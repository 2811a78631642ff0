"""Case: open, leaf through, and say what is on screen."""

import time
from pathlib import Path

from qtpy.QtCore import Qt, QTimer

from napari_vesselseg.scan import Scan
from napari_vesselseg.widgets import dialogs
from napari_vesselseg.widgets.sections.parts import CAUTION, Section, Text, button, combo, fill, select
from napari_vesselseg.widgets.session import Session
from napari_vesselseg.widgets.view.stage import Stage

_USUAL_FRAMES_PER_SECOND = 15


def describe(scan: Scan, frame: int) -> str:
    """Such as "X-ray, frame 41 of 96, RAO 30, CRA 20, not calibrated"."""
    grid = scan.geometry
    parts = ["CT", " x ".join(map(str, scan.shape))] if scan.kind == "volume" else ["X-ray"]
    parts += [f"frame {frame + 1} of {len(scan.pixels)}"] * (scan.kind == "cine")
    parts += [scan.projection] if scan.projection else []
    steps = " x ".join(f"{step:.3g}" for step in grid.spacing)
    return ", ".join([*parts, f"{steps} mm ({grid.calibration})" if grid.spacing_mm else grid.calibration])


class CaseSection(Section):
    def __init__(self, session: Session, stage: Stage) -> None:
        super().__init__("Case")
        self._session, self._stage = session, stage
        self.open_file = button("Open file", lambda: self._open(dialogs.file_to_open("Open a scan")))
        self.open_folder = button("Open folder", lambda: self._open(dialogs.folder_to_open("Open a folder")))
        self.previous = button("Previous", lambda: session.step(-1), "Page Up")
        self.next = button("Next", lambda: session.step(1), "Page Down")
        self.play = button("Play", self._toggle_play, "P", checkable=True)
        self.choices = combo([], self._chosen)
        self.summary, self.notes = Text(), Text()
        self.play.setFixedWidth(50)
        self.add_row(self.open_file, self.open_folder, self.previous, self.next)
        self.column.addWidget(self.choices)
        self.add_row(self.summary, self.play)
        self.column.addWidget(self.notes)
        self._player = QTimer(self)
        self._player.setTimerType(Qt.TimerType.PreciseTimer)
        self._player.timeout.connect(self._tick)
        self._started = 0.0, 0
        session.case_changed.connect(self._case_changed)
        session.changed.connect(self._refresh)
        self._case_changed()
        self._refresh()

    def _open(self, path: Path | None) -> None:
        if path:
            self._session.open([path])

    def _case_changed(self) -> None:
        session = self._session
        self.stop()
        series = session.entry.case.series if session.entry else {}
        choices = (
            session.question.choices if session.question else {key: str(one) for key, one in series.items()}
        )
        prompt = [("Choose one", None)] * bool(session.question)
        fill(self.choices, [*prompt, *((f"{key}: {meaning}", key) for key, meaning in choices.items())])
        self.choices.setVisible(len(choices) > 1)
        if session.autosave and session.entry:
            select(self.choices, session.entry.series_of(session.autosave.case.record))

    def _chosen(self) -> None:
        session = self._session
        if session.entry and (value := self.choices.currentData()):
            session.go(session.entry, **{session.question.option if session.question else "series": value})

    def _refresh(self) -> None:
        session, document = self._session, self._session.document
        entries, idle = session.study.entries if session.study else [], not session.activity.task
        several = session.entry is not None and len(entries) > 1
        position = (
            f" {entries.index(session.entry) + 1} of {len(entries)}" if session.entry and several else ""
        )
        self.title.setText(f"Case{position}")
        for widget, step in ((self.previous, -1), (self.next, 1)):
            widget.setVisible(several)
            widget.setEnabled(idle and session.neighbour(step) is not None)
        self.play.setEnabled(document is not None and document.scan.kind == "cine")
        self.play.setVisible(self.play.isEnabled())
        if document:
            self.summary.say(f"{document.scan.name}: {describe(document.scan, session.frame)}")
        elif session.question and session.entry:
            self.summary.say(f"{session.entry.name}: {session.question.cause}.", CAUTION)
        else:
            self.summary.say(
                session.entry.name if session.entry else "Open a scan, or drop one on the window."
            )
        self.notes.say(" ".join(document.scan.notes + document.basis.notes) if document else "", CAUTION)

    def stop(self) -> None:
        self.play.setChecked(False)
        self._player.stop()

    def _rate(self) -> float:
        document = self._session.document
        return (document.scan.frames_per_second if document else None) or _USUAL_FRAMES_PER_SECOND

    def _toggle_play(self) -> None:
        if self.play.isChecked():
            self._started = time.monotonic(), self._session.frame
            self._player.start(round(1000 / self._rate()))
        else:
            self.stop()

    def _tick(self) -> None:
        """By the clock: a slow display drops frames rather than slowing the heart."""
        if document := self._session.document:
            since, first = self._started
            self._stage.show_frame(
                (first + round((time.monotonic() - since) * self._rate())) % len(document.mask)
            )
