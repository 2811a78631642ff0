"""The plot of a vessel's diameter or area, with a cursor and a lesion's two markers."""

from typing import Any

import numpy as np
import pyqtgraph
from qtpy.QtCore import Qt

from napari_vesselseg.scan import Array
from napari_vesselseg.widgets.measurer import Measurer
from napari_vesselseg.widgets.plot import add_line, small_plot
from napari_vesselseg.widgets.view import palette

_COLOURS = {
    "lumen": palette.ANY_VESSEL,
    "junction": palette.AGREEMENT,
    "drawn": palette.PREVIEW[palette.UNSUPPORTED],
}


class ProfilePlot:
    def __init__(self, measurer: Measurer) -> None:
        self._measurer = measurer
        self.widget = small_plot(140, "Diameter", "Along the vessel")
        self.widget.setToolTip(
            "Grey is a junction, and red was drawn. Drag the yellow markers of the reference."
        )
        self.shows_area = False
        self.lines = {name: add_line(self.widget, colour) for name, colour in _COLOURS.items()}
        self._reference = add_line(self.widget, palette.JUNCTION, style=Qt.PenStyle.DotLine)
        self.cursor = self._vertical(palette.CENTRELINE)
        self.markers = [self._vertical(palette.JUNCTION) for _ in range(2)]
        self.cursor.sigDragged.connect(lambda *_: self._move_cursor(self.cursor.value()))
        self.widget.scene().sigMouseClicked.connect(self._clicked)
        for marker in self.markers:
            marker.addMarker("v", 1, 11)
            marker.sigPositionChangeFinished.connect(self._marker_dropped)
        measurer.changed.connect(self.draw)
        measurer.cursor_moved.connect(self._draw_cursor)

    def _vertical(self, colour: str) -> Any:
        line = pyqtgraph.InfiniteLine(0, movable=True, pen=pyqtgraph.mkPen(colour, width=1))
        line.setCursor(Qt.CursorShape.SplitHCursor)
        self.widget.addItem(line)
        return line

    def _plotted(self, diameters: Array) -> Array:
        return np.pi / 4 * diameters**2 if self.shows_area else diameters

    def draw(self) -> None:
        self.widget.setVisible((profile := self._measurer.profile) is not None)
        if profile is None:
            return
        unit = profile.measurement.geometry.unit
        self.widget.setLabel("left", f"Area, {unit}²" if self.shows_area else f"Diameter, {unit}")
        self.widget.setLabel("bottom", f"Along the vessel, {unit}")
        for name, values in profile.lines.items():
            self.lines[name].setData(profile.along, self._plotted(values))
        top = 1.15 * self._plotted(profile.diameters).max()
        self.widget.setRange(xRange=(0, profile.along[-1]), yRange=(0, top), padding=0.01)
        self._draw_cursor()

    def _draw_cursor(self) -> None:
        profile, lesion = self._measurer.profile, self._measurer.lesion
        if profile is None:
            return
        self.cursor.setValue(profile.along[self._measurer.cursor])
        for item in (self._reference, *self.markers):
            item.setVisible(lesion is not None)
        if lesion:
            self._reference.setData(profile.along, self._plotted(profile.references(lesion)))
            for marker, row in zip(self.markers, lesion.markers, strict=True):
                if not marker.moving:
                    marker.setValue(profile.along[profile.row_near(lesion.lumen.points[row])])

    def _clicked(self, event: Any) -> None:
        self._move_cursor(self.widget.getViewBox().mapSceneToView(event.scenePos()).x())

    def _move_cursor(self, distance: float) -> None:
        if profile := self._measurer.profile:
            self._measurer.move_cursor(profile.row_at(distance))

    def _marker_dropped(self, moved: Any) -> None:
        profile, lesion = self._measurer.profile, self._measurer.lesion
        if profile and lesion:
            points = [lesion.lumen.points[row] for row in lesion.markers]
            points[self.markers.index(moved)] = profile.points[profile.row_at(moved.value())]
            self._measurer.place_markers(lesion, points)
