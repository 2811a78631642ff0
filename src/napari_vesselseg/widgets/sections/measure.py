"""Measure: the narrowings, and the lumen along the chosen vessel."""

import numpy as np
from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QCheckBox, QListWidget

from napari_vesselseg.analysis.measuring import wording
from napari_vesselseg.analysis.measuring.lesions import LEAST_VOXELS
from napari_vesselseg.analysis.measuring.measurement import Measurement
from napari_vesselseg.scan import Array
from napari_vesselseg.widgets.measurer import Measurer
from napari_vesselseg.widgets.profile_plot import ProfilePlot
from napari_vesselseg.widgets.reformat_view import ReformatView
from napari_vesselseg.widgets.sections.calibrate import CalibrateSection
from napari_vesselseg.widgets.sections.parts import CAUTION, Section, Text, button
from napari_vesselseg.widgets.session import Session
from napari_vesselseg.widgets.tools import MEASURING_TOOLS, Tools
from napari_vesselseg.widgets.view.stage import Stage

_PROFILING = "vessel", "between"


class MeasureSection(Section):
    grew = Signal()

    def __init__(self, session: Session, measurer: Measurer, tools: Tools, stage: Stage) -> None:
        super().__init__("Measure")
        self._session, self._measurer, self._tools, self._stage = session, measurer, tools, stage
        self._listed: Measurement | None = None
        self.vessel = button("A vessel", lambda: tools.toggle("vessel"), "M", checkable=True)
        self.between = button("Two points", lambda: tools.toggle("between"), "Shift+M", checkable=True)
        self.calibrate = button("Calibrate", self._refresh, checkable=True)
        self.calibration = CalibrateSection(session, tools)
        self.hint, self.count, self.reading, self.about, self.caveats = (Text() for _ in range(5))
        self.list = QListWidget()
        self.list.setFixedHeight(60)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.clicked.connect(lambda index: self.go_to(index.row()))
        self.area = QCheckBox("Area")
        self.area.toggled.connect(self._plot_area)
        self.reset = button("Reset markers", self._reset_markers)
        self.add_row(self.title, self.vessel, self.between, self.calibrate)
        self.plot, self.reformat = ProfilePlot(measurer), ReformatView(session, measurer, stage)
        for widget in (self.calibration, self.hint, self.count, self.list, self.plot.widget):
            self.column.addWidget(widget)
        self._below_plot = self.add_row(self.reading, self.area, self.reset)
        for widget in (self.about, self.reformat, self.caveats):
            self.column.addWidget(widget)
        for signal in (session.changed, tools.changed):
            signal.connect(self._refresh)
        measurer.changed.connect(self._measured)
        measurer.cursor_moved.connect(self._cursor_moved)
        tools.changed.connect(self._tool_chosen)
        tools.picked.connect(self._picked)
        tools.pointed.connect(self._follow)
        self.plot.draw()
        self._refresh()

    def _tool_chosen(self) -> None:
        """napari takes longer to add a layer than a profile takes to draw, so it is done before the click."""
        measurement = self._measurer.measurement
        if self._tools.tool in _PROFILING and measurement and not self._measurer.profile:
            self._stage.show_profile(np.empty((0, measurement.geometry.ndim)), 0)

    def _picked(self, clicks: list[Array]) -> None:
        if self._tools.tool in _PROFILING:
            self._measurer.choose(*clicks)
            self._cursor_moved()
            self.grew.emit()

    def _follow(self, index: Array) -> None:
        """The cursor goes where the user points at the chosen vessel."""
        if profile := self._measurer.profile:
            point = index * profile.measurement.geometry.spacing
            row = profile.row_near(point)
            if np.linalg.norm(profile.points[row] - point) < profile.diameters.max():
                self._measurer.move_cursor(row)

    def go_to(self, row: int) -> None:
        if measurement := self._listed:
            point = [one.point for one in measurement.lesions] + [gap.point for gap in measurement.gaps]
            index = point[row] / measurement.geometry.spacing
            self._measurer.choose(*[index] * (row < len(measurement.lesions)))
            self._stage.go_to(np.rint(index))
            self.grew.emit()

    def _plot_area(self, checked: bool) -> None:
        self.plot.shows_area = checked
        self.plot.draw()

    def _reset_markers(self) -> None:
        if lesion := self._measurer.lesion:
            self._measurer.place_markers(lesion, None)

    def _measured(self) -> None:
        measurement, profile = self._measurer.measurement, self._measurer.profile
        if measurement is not self._listed:
            self._listed, lines = measurement, []
            if measurement:
                found = measurement.as_data()
                lines = [
                    f"{one['lesion']}. {wording.lesion_line(one, found['unit'])}" for one in found["lesions"]
                ]
                lines += [wording.gap_line(gap, found["unit"]) for gap in found["gaps"]]
            self.list.clear()
            self.list.addItems(lines)
        self._stage.show_profile(profile.points if profile else None, self._measurer.cursor)
        self._refresh()

    def _cursor_moved(self) -> None:
        if profile := self._measurer.profile:
            self._stage.show_profile(profile.points, self._measurer.cursor, follow=True)
        self._refresh()

    def _refresh(self) -> None:
        document, measurer, tool = self._session.document, self._measurer, self._tools.tool
        self.setVisible(document is not None)
        if document is None:
            return
        measurement, grid, lesion = measurer.measurement, document.scan.geometry, measurer.lesion
        self.setEnabled(self._session.editable is not None)
        for widget, own in ((self.vessel, "vessel"), (self.between, "between")):
            widget.setEnabled(document.has_mask)
            widget.setChecked(tool == own)
        self.calibrate.setVisible(grid.ndim == 2)
        self.calibration.setVisible(grid.ndim == 2 and self.calibrate.isChecked())
        self.hint.say(
            measurer.problem or self._tools.hint * (tool in MEASURING_TOOLS), CAUTION * bool(measurer.problem)
        )
        count = len(measurement.lesions) if measurement else 0
        self.count.say(f"Narrowings: {count or wording.NONE_FOUND}" if measurement else "")
        self.list.setVisible(self.list.count() > 0)
        self._below_plot.setVisible(measurer.profile is not None)
        self.area.setVisible(grid.ndim == 3)
        self.area.setChecked(self.area.isChecked() and grid.ndim == 3)
        self.reset.setVisible(bool(lesion and lesion.moved))
        self.reading.say(self._reading())
        data = measurement.lesion_data(lesion) if measurement and lesion else None
        self.about.say(f"Narrowing {data['lesion']}: {wording.lesion_line(data, grid.unit)}." if data else "")
        notes = [wording.calibration(grid), *wording.caveats(grid, document.approves(self._session.frame))]
        self.caveats.say(". ".join(notes) + "." if measurement else "")

    def _reading(self) -> str:
        if not (profile := self._measurer.profile):
            return ""
        row, grid = self._measurer.cursor, profile.measurement.geometry
        diameter, unit = profile.diameters[row], grid.unit
        parts = [f"At {profile.along[row]:.0f} {unit}: {diameter:.1f} {unit} wide"]
        parts += [f"{np.pi / 4 * diameter**2:.1f} {unit}²"] * (grid.ndim == 3)
        parts += ["too few pixels to measure"] * bool(diameter < LEAST_VOXELS * grid.spacing.mean())
        parts += ["junction"] * bool(profile.shared[row]) + ["drawn"] * bool(profile.drawn[row])
        return ", ".join(parts)
