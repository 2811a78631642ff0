"""Improve model: one click, then old against new."""

from collections.abc import Callable

import numpy as np
from qtpy.QtCore import QTimer, Signal
from qtpy.QtWidgets import QDoubleSpinBox

from napari_vesselseg.scan.tubes import smoothed
from napari_vesselseg.widgets import dialogs
from napari_vesselseg.widgets.comparison import ComparisonDialog
from napari_vesselseg.widgets.improver import Improver
from napari_vesselseg.widgets.model_list import ModelList
from napari_vesselseg.widgets.plot import add_line, small_plot
from napari_vesselseg.widgets.sections.parts import ALARM, CAUTION, Section, Text, button
from napari_vesselseg.widgets.session import Session


class ImproveSection(Section):
    grew = Signal()
    """There is news, which may lie below the part of the panel that is in view."""

    def __init__(self, session: Session, use_model: Callable[[str], None]) -> None:
        """`use_model` makes a stored model the one that finds vessels."""
        super().__init__("")
        self._session, self._use_model = session, use_model
        self.improver = Improver(session)
        self.button = button("Improve model", lambda: self.improver.start(self.minutes.value() or None))
        self.minutes = QDoubleSpinBox()
        self.minutes.setRange(0, 600)
        self.minutes.setDecimals(1)
        self.minutes.setSuffix(" min")
        self.minutes.setSpecialValueText("Usual time")
        self.minutes.setToolTip("The time in all. The usual is 3 minutes for X-ray and 15 for CT.")
        self.patients = button(
            "Patient table", self._choose_patients, "A CSV with the columns case and patient"
        )
        self.models = button("Models", self._list_models)
        self.state, self.verdict = Text(), Text()
        self.cancel = button("Cancel", self.improver.cancel)
        self.plot = small_plot(80, "Dice")
        self.plot.setRange(xRange=(0, 1), yRange=(0.4, 1))
        self._line = add_line(self.plot)
        self.compare = button("Old against new", self._compare)
        self.switch = button("", self._switch)
        self.column.addWidget(self.button)
        self._settings = self.add_row(self.minutes, self.patients, self.models)
        self._working = self.add_row(self.state, self.cancel)
        self.column.addWidget(self.plot)
        self.column.addWidget(self.verdict)
        self._choices = self.add_row(self.compare, self.switch)
        self.dialog: ComparisonDialog | ModelList | None = None
        self._clock = QTimer(self)
        self._clock.timeout.connect(self._tick)
        self.improver.changed.connect(self._refresh)
        self.improver.finished.connect(self._finished)
        session.changed.connect(self._refresh)
        self._refresh()

    def close_all(self) -> None:
        self.improver.cancel()
        self._clock.stop()
        if self.dialog:
            self.dialog.close()

    @property
    def _uses_new(self) -> bool:
        result = self.improver.result
        return result is not None and result.outcome.name in self._session.finder.models.values()

    def _finished(self) -> None:
        if (result := self.improver.result) and result.outcome.verdict == "better":
            self._use_model(result.outcome.name)

    def _switch(self) -> None:
        if result := self.improver.result:
            self._use_model(result.outcome.parent if self._uses_new else result.outcome.name)

    def _compare(self) -> None:
        if result := self.improver.result:
            self._show(ComparisonDialog(result, self))

    def _list_models(self) -> None:
        self._show(ModelList(self._session, self._use_model, self))

    def _show(self, dialog: ComparisonDialog | ModelList) -> None:
        if self.dialog:
            self.dialog.close()
            self.dialog.deleteLater()
        self.dialog = dialog
        dialog.show()

    def _choose_patients(self) -> None:
        self.improver.patients = dialogs.file_to_open("A CSV with the columns case and patient")
        self.patients.setText(self.improver.patients.name[:16] if self.improver.patients else "Patient table")

    def _tick(self) -> None:
        minutes, seconds = divmod(round(self.improver.seconds_left), 60)
        self.state.say(f"{self.improver.doing}, {minutes}:{seconds:02} left")
        curve = np.reshape(self.improver.curve, (-1, 2))
        self._line.setData(
            *(smoothed(curve, len(curve) / 30, keep_ends=False) if len(curve) > 9 else curve).T
        )

    def _refresh(self) -> None:
        improver, is_running = self.improver, bool(self.improver.doing)
        lesson, result = improver.lesson(), improver.result
        count = len(lesson.entries) if lesson else 0
        self.button.setText(f"Improve model ({count} approved)")
        self.button.setEnabled(count > 0 and not is_running)
        self._settings.setVisible(not is_running)
        self._working.setVisible(is_running)
        self.plot.setVisible(is_running)
        if is_running and not self._clock.isActive():
            self._clock.start(500)
            self._tick()
            self.grew.emit()
        elif not is_running and self._clock.isActive():
            self._clock.stop()
            self.grew.emit()
        self._choices.setVisible(result is not None)
        if result is None:
            self.verdict.say(improver.failure, ALARM)
            return
        outcome = result.outcome
        lines = [outcome.headline, *outcome.details()[: bool(outcome.whole) + bool(outcome.edited)]]
        lines += [f"{outcome.name if self._uses_new else outcome.parent} is in use."] * (
            outcome.verdict != "worse"
        )
        self.verdict.say(" ".join(lines + outcome.notes[:1]), "" if outcome.verdict == "better" else CAUTION)
        self.switch.setVisible(outcome.verdict != "worse")
        self.switch.setText("Go back to the old" if self._uses_new else "Use the new model")
