"""Correct: the tools, undo, and the sensitivity."""

from collections.abc import Callable
from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDoubleSpinBox, QLabel, QSlider

from napari_vesselseg.review.document import Document
from napari_vesselseg.scan.labels import CT_CLASSES, SEGMENT_CLASSES, VESSEL
from napari_vesselseg.widgets.sections.parts import CAUTION, Section, Text, button, combo, fill, quietly
from napari_vesselseg.widgets.session import Session
from napari_vesselseg.widgets.tools import MEASURING_TOOLS, Tool, Tools

LABELS_AND_KEYS: dict[Tool, tuple[str, str]] = {
    "add": ("Add vessel", "V"),
    "remove": ("Remove branch", "D"),
    "brush": ("Brush", "B"),
    "erase": ("Erase", "E"),
    "wider": ("Wider", "W"),
    "narrower": ("Narrower", "Shift+W"),
    "name": ("Name", "L"),
}
_STEPS = 20  # of the threshold, from 1 down to 0


class CorrectSection(Section):
    def __init__(self, session: Session, tools: Tools) -> None:
        super().__init__("Correct")
        self._session, self._tools = session, tools
        self.buttons = {
            tool: button(label, partial(tools.toggle, tool), key, checkable=True)
            for tool, (label, key) in LABELS_AND_KEYS.items()
        }
        self.undo = button("Undo", self.step_back, "Ctrl+Z")
        self.redo = button("Redo", self.step_forward, "Ctrl+Shift+Z")
        self.brush_size = QDoubleSpinBox()
        self.brush_size.setDecimals(1)
        self.brush_size.setRange(0.2, 60)
        self.brush_size.setPrefix("Size ")
        self.brush_size.valueChanged.connect(self._options_changed)
        self.names = combo([], self._options_changed)
        self.sensitivity = QSlider(Qt.Orientation.Horizontal)
        self.sensitivity.setRange(1, _STEPS - 1)
        self.sensitivity.setPageStep(2)
        self.sensitivity.setTracking(False)  # one drag is one step to undo
        self.sensitivity.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.sensitivity.valueChanged.connect(self._set_sensitivity)
        self.hint = Text()
        self.keep, self.discard = (
            button("Keep as drawn", tools.accept),
            button("Discard", tools.cancel, "Esc"),
        )
        self.add_row(self.buttons["add"], self.buttons["remove"], self.undo, self.redo)
        self.add_row(*(self.buttons[tool] for tool in list(LABELS_AND_KEYS)[2:]))
        for widget in (self.brush_size, self.names, self.hint):
            self.column.addWidget(widget)
        self._in_doubt = self.add_row(self.keep, self.discard)
        self._threshold = self.add_row(QLabel("Sensitivity"), self.sensitivity)
        session.case_changed.connect(self._case_changed)
        session.changed.connect(self._refresh)
        tools.changed.connect(self._refresh)
        self._refresh()

    def step_back(self) -> None:
        self._step(Document.undo)

    def step_forward(self) -> None:
        self._step(Document.redo)

    def _step(self, step: Callable[[Document], None]) -> None:
        self._tools.cancel()
        self._session.change(step)

    def _set_sensitivity(self, value: int) -> None:
        self._session.change(lambda document: document.set_threshold((_STEPS - value) / _STEPS))

    def _case_changed(self) -> None:
        if document := self._session.document:
            names = (
                CT_CLASSES
                if document.scan.kind == "volume"
                else {**SEGMENT_CLASSES, VESSEL: "unnamed vessel"}
            )
            fill(self.names, ((name.capitalize(), value) for value, name in names.items()))
            if self.brush_size.suffix() != (suffix := f" {document.scan.geometry.unit}"):
                self.brush_size.setSuffix(suffix)
                self.brush_size.setValue(2 if document.scan.spacing_mm else 6)
            self._options_changed()

    def _options_changed(self, *_: object) -> None:
        self._tools.size, self._tools.value = self.brush_size.value(), self.names.currentData()

    def _refresh(self) -> None:
        document, tools = self._session.document, self._tools
        self.setVisible(document is not None)
        if document is None:
            return
        self.setEnabled(self._session.editable is not None)
        for tool, widget in self.buttons.items():
            widget.setChecked(tool == tools.tool)
        self.undo.setEnabled(document.can_undo)
        self.redo.setEnabled(document.can_redo)
        self.brush_size.setVisible(tools.tool in ("brush", "erase", "wider", "narrower"))
        self.names.setVisible(tools.tool == "name")
        self.hint.say(tools.hint * (tools.tool not in MEASURING_TOOLS), CAUTION if tools.is_warning else "")
        self._in_doubt.setVisible(tools.doubtful is not None)
        self._threshold.setVisible(document.prediction is not None)
        if not self.sensitivity.isSliderDown():
            with quietly(self.sensitivity):
                self.sensitivity.setValue(_STEPS - round(_STEPS * document.basis.threshold))
