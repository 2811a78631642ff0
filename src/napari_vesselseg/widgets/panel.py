"""The panel: one dock, read top to bottom."""

from collections.abc import Callable
from functools import partial
from typing import Any

import napari
from napari.layers import Image
from napari.utils.notifications import show_error
from qtpy.QtCore import QEvent, Qt, QTimer
from qtpy.QtWidgets import QFrame, QLabel, QScrollArea, QVBoxLayout, QWidget

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.inference.process import shared_process
from napari_vesselseg.widgets.contributions import OPENED_KEY
from napari_vesselseg.widgets.inspector import Inspector
from napari_vesselseg.widgets.measurer import Measurer
from napari_vesselseg.widgets.sections.case import CaseSection
from napari_vesselseg.widgets.sections.check import CheckSection
from napari_vesselseg.widgets.sections.correct import LABELS_AND_KEYS, CorrectSection
from napari_vesselseg.widgets.sections.decide import DecideSection
from napari_vesselseg.widgets.sections.find import FindSection
from napari_vesselseg.widgets.sections.improve import ImproveSection
from napari_vesselseg.widgets.sections.measure import MeasureSection
from napari_vesselseg.widgets.sections.show import ShowSection
from napari_vesselseg.widgets.sections.worklist import WorklistSection
from napari_vesselseg.widgets.session import Session
from napari_vesselseg.widgets.tools import Tools
from napari_vesselseg.widgets.view.layout import METADATA_KEY
from napari_vesselseg.widgets.view.stage import Stage
from napari_vesselseg.widgets.window import WindowHooks, main_window_of


class VesselPanel(QWidget):
    _hooks: WindowHooks | None = None

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__()
        self.viewer, self._is_shut = napari_viewer, False
        self.session = session = Session()
        self.inspector = Inspector(session)
        self.stage = Stage(napari_viewer, session, self.inspector)
        self.tools = Tools(session, self.stage)
        self.measurer = Measurer(session, self.inspector)
        self.case = CaseSection(session, self.stage)
        self.worklist = WorklistSection(session)
        self.finding = FindSection(session)
        self.showing = ShowSection(session, self.inspector, self.stage)
        self.check = CheckSection(self.inspector, self.measurer, self.stage)
        self.correct = CorrectSection(session, self.tools)
        self.measure = MeasureSection(session, self.measurer, self.tools, self.stage)
        self.decide = DecideSection(session)
        self.improve = ImproveSection(session, self.finding.use_model)
        self._lay_out()
        napari_viewer.layers.events.inserted.connect(self._layer_added)
        for layer in list(napari_viewer.layers)[::-1]:
            if self._adopt(layer):
                break
        QTimer.singleShot(200, shared_process().start)  # torch loads while the user chooses a file

    def _lay_out(self) -> None:
        content, scroll = QWidget(), QScrollArea()
        column = QVBoxLayout(content)
        column.setContentsMargins(0, 0, 4, 0)
        column.setSpacing(2)
        for section in (
            self.case,
            self.worklist,
            self.finding,
            self.showing,
            self.check,
            self.correct,
            self.measure,
            self.improve,
        ):
            column.addWidget(section)
        column.addStretch()
        scroll.setWidget(content)
        scroll.setWidgetResizable(True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for growing in (self.measure, self.improve):
            reveal = QTimer(self)  # once the section has been laid out anew
            reveal.setSingleShot(True)
            reveal.setInterval(50)
            reveal.timeout.connect(partial(scroll.ensureWidgetVisible, growing, 0, 0))
            growing.grew.connect(reveal.start)
        outer = QVBoxLayout(self)
        outer.setContentsMargins(6, 2, 4, 4)
        outer.addWidget(scroll, 1)
        outer.addWidget(self.decide)
        outer.addWidget(QLabel("Research use only. Not a medical device."))
        self.setStyleSheet("QWidget { font-size: 12px; }")
        self.setMinimumWidth(340)

    def _keys(self) -> dict[str, Callable[[], object]]:
        """Most press a button, and so do nothing while it is disabled."""
        return {
            "F": self.finding.button.click,
            "N": self.check.next.click,
            "P": self.case.play.click,
            "M": self.measure.vessel.click,
            "Shift+M": self.measure.between.click,
            "A": self.decide.approve.click,
            "R": self.decide.reject.click,
            "T": self.decide.note.setFocus,
            "PgUp": self.case.previous.click,
            "PgDown": self.case.next.click,
            "Esc": self.tools.escape,
            "Ctrl+Z": self.correct.step_back,
            "Ctrl+Shift+Z": self.correct.step_forward,
            **{key: self.correct.buttons[tool].click for tool, (_, key) in LABELS_AND_KEYS.items()},
        }

    def event(self, event: QEvent | None) -> bool:
        if event and event.type() in (QEvent.Type.Show, QEvent.Type.ParentChange):
            window = main_window_of(self)
            if window and not self._hooks and not self._is_shut:
                session = self.session
                self._hooks = WindowHooks(
                    window, self._keys(), session.open, session.save_for_closing, self._window_closed
                )
            elif self._hooks and self.parent() is None:
                self._dock_closed()
        return super().event(event)

    def _layer_added(self, event: Any) -> None:
        if not self.stage.main.owns(layer := event.value):
            self._adopt(layer)

    def _adopt(self, layer: Any) -> bool:
        """Open as a case the scan that napari's File menu put in the viewer."""
        if not isinstance(layer, Image) or (scan := layer.metadata.get(METADATA_KEY)) is None:
            return False
        if scan.sources:
            paths, series = layer.metadata.get(OPENED_KEY, (scan.sources[:1], None))
            self.session.open(paths, scan, series)
        else:
            self.session.open_scan(lambda: scan)
        self.stage.make_way_for(layer)
        return True

    def _dock_closed(self) -> None:
        """This cannot be refused, so unsaved edits stay with an autosave that goes on trying."""
        self.session.settling.emit()
        if autosave := self.session.autosave:
            try:
                autosave.flush()
            except VesselsegError as failure:
                show_error(f"Not saved yet; napari goes on trying while it stays open. {failure}")
                self.session.autosave = None
        self._shut(clear=True)

    def _window_closed(self) -> None:
        self._shut(clear=False)

    def _shut(self, *, clear: bool) -> None:
        hooks, self._hooks, self._is_shut = self._hooks, None, True
        if hooks:
            hooks.remove()
        self.case.stop()
        self.improve.close_all()
        self.session.close()
        self.tools.detach()
        self.viewer.layers.events.inserted.disconnect(self._layer_added)
        self.stage.close(clear=clear)
