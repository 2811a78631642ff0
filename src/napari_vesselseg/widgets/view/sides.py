"""Coronal and sagittal views of a CT, linked to the main, axial one."""

from typing import Any

from napari.components import ViewerModel
from napari.qt import QtViewer
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QSplitter

from napari_vesselseg.widgets.view.pane import Pane

AXIAL_LETTERS = "ALPR"
_VIEWS = {"Coronal": ((1, 0, 2), "HLFR"), "Sagittal": ((2, 0, 1), "HPFA")}


class SideViews:
    """Made when the first CT opens, since each costs a canvas."""

    def __init__(self, main: Any) -> None:
        self._main = main
        self.panes: list[Pane] = []
        self.canvases: list[QtViewer] = []
        self._splitter = QSplitter(Qt.Orientation.Horizontal)
        self._splitter.setMinimumHeight(180)
        self._linked = False
        main.dims.events.point.connect(self._follow)
        main.window.add_dock_widget(self._splitter, name="Coronal and sagittal", area="bottom")
        self._dock.parent().setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)
        self.put_away()

    @property
    def _dock(self) -> Any:
        """Not what napari returned on docking, which is a proxy that Qt does not accept."""
        return self._splitter.parent()

    @property
    def was_closed(self) -> bool:
        """By the user, with the dock's own button."""
        return self._dock is None

    @property
    def is_complete(self) -> bool:
        return len(self.panes) == len(_VIEWS)

    def add_view(self) -> ViewerModel:
        viewer = ViewerModel(title=list(_VIEWS)[len(self.panes)])
        viewer.scene.camera.orientation2d = ("up", "right")
        viewer.dims.events.point.connect(self._follow)
        self.canvases.append(QtViewer(viewer))
        self._splitter.addWidget(self.canvases[-1])
        self.panes.append(Pane(viewer))
        return viewer

    @property
    def is_docked(self) -> bool:
        return bool(self._dock.isVisible())

    def unlink(self) -> None:
        self._linked = False

    def put_away(self) -> None:
        self._dock.setVisible(False)

    def show(self, *, lettered: bool) -> None:
        """Call once the panes hold the volume."""
        if not self.is_docked:
            window = self._dock.parent()
            self._dock.setVisible(True)
            window.resizeDocks([self._dock], [round(0.38 * window.height())], Qt.Orientation.Vertical)
        if self._linked:
            return
        for pane, (order, letters) in zip(self.panes, _VIEWS.values(), strict=True):
            pane.set_letters(letters if lettered else "")
            pane.viewer.dims.order = order
            pane.viewer.dims.point = self._main.dims.point[-3:]
            pane.viewer.cursor.position = pane.viewer.dims.point
            pane.viewer.scene.overlays["crosshair"].visible = True
            pane.viewer.fit_to_view()
        self._main.cursor.position = self._main.dims.point
        self._linked = True

    def _follow(self, event: Any) -> None:
        if self._linked and event.source.ndim >= 3:
            self._linked = False
            for viewer in (self._main, *(pane.viewer for pane in self.panes)):
                viewer.dims.set_point(range(-3, 0), event.source.point[-3:])
                viewer.cursor.position = viewer.dims.point  # where napari draws its crosshair
            self._linked = True

    def close(self, *, undock: bool = True) -> None:
        self.unlink()
        self._main.dims.events.point.disconnect(self._follow)
        for pane, canvas in zip(self.panes, self.canvases, strict=True):
            pane.viewer.layers.clear()
            canvas.close()
        if undock and not self.was_closed:
            self._main.window.remove_dock_widget(self._dock)
