"""Calibrating an X-ray: from its file, from a catheter, or typed."""

from qtpy.QtWidgets import QDoubleSpinBox

from napari_vesselseg.review import calibration
from napari_vesselseg.review.record import LEAST_PIXEL_MM, MOST_PIXEL_MM
from napari_vesselseg.scan import Array
from napari_vesselseg.widgets.sections.parts import Section, button
from napari_vesselseg.widgets.session import Session
from napari_vesselseg.widgets.tools import Tools


def _number(low: float, high: float, value: float, decimals: int, suffix: str) -> QDoubleSpinBox:
    box = QDoubleSpinBox()
    box.setDecimals(decimals)
    box.setRange(low, high)
    box.setSingleStep(1 if decimals < 2 else 0.01)
    box.setValue(value)
    box.setSuffix(suffix)
    return box


class CalibrateSection(Section):
    def __init__(self, session: Session, tools: Tools) -> None:
        super().__init__("")
        self._session, self._tools = session, tools
        self.french = _number(2, 24, 6, 1, " F")
        self.pixel_mm = _number(LEAST_PIXEL_MM, MOST_PIXEL_MM, 0.25, 4, " mm a pixel")
        self.catheter = button("Click a catheter", lambda: tools.toggle("catheter"), checkable=True)
        self.typed = button("Use this size", self._use_typed)
        self.from_file = button("As in the file", lambda: session.change(lambda one: one.calibrate(None)))
        self.add_row(self.french, self.catheter)
        self.add_row(self.pixel_mm, self.typed, self.from_file)
        tools.changed.connect(lambda: self.catheter.setChecked(tools.tool == "catheter"))
        tools.picked.connect(self._picked)
        session.case_changed.connect(self._case_changed)

    def _case_changed(self) -> None:
        if document := self._session.document:
            self.from_file.setEnabled(document.calibration is not None)
            self.pixel_mm.setValue(document.scan.spacing_mm[-1] if document.scan.spacing_mm else 0.25)
            if self._tools.tool == "catheter":
                self._tools.choose(None)

    def _use_typed(self) -> None:
        size = self.pixel_mm.value()
        self._session.change(lambda one: one.calibrate(calibration.typed(one.file_geometry, size)))

    def _picked(self, clicks: list[Array]) -> None:
        if self._tools.tool == "catheter":
            (first, second), french = clicks, self.french.value()
            self._session.change(
                lambda one: one.calibrate(calibration.from_catheter(one.file_geometry, first, second, french))
            )
