"""A CT's chosen vessel, straightened, beside its cross-section at the cursor."""

from concurrent.futures import Future
from typing import Any

import pyqtgraph
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QGridLayout, QLabel, QSlider, QWidget

from napari_vesselseg.analysis.measuring.profile import Profile
from napari_vesselseg.analysis.measuring.reformat import Reformat, picture
from napari_vesselseg.scan import Array
from napari_vesselseg.scan.windows import fitting_window
from napari_vesselseg.widgets.jobs import Latest
from napari_vesselseg.widgets.measurer import Measurer
from napari_vesselseg.widgets.plot import small_plot
from napari_vesselseg.widgets.session import Session
from napari_vesselseg.widgets.view import palette
from napari_vesselseg.widgets.view.stage import Stage


def _picture_view(height: int) -> tuple[Any, Any]:
    view, image = small_plot(height, ""), pyqtgraph.ImageItem(axisOrder="row-major", levels=(0, 255))
    view.hideAxis("left")
    view.invertY()
    view.addItem(image)
    return view, image


class ReformatView(QWidget):
    def __init__(self, session: Session, measurer: Measurer, stage: Stage) -> None:
        super().__init__()
        self._session, self._measurer, self._stage = session, measurer, stage
        self._drawing = Latest(session.jobs)
        self._drawn: tuple[tuple[Profile, int, tuple[float, float]], Reformat] | None = None
        self.along, self.straightened = _picture_view(72)
        self._across, self.cross_section = _picture_view(104)
        self._across.setFixedWidth(104)
        self._cursor = pyqtgraph.InfiniteLine(0, movable=True, pen=palette.CENTRELINE)
        self._cursor.sigDragged.connect(lambda *_: self._move_cursor(self._cursor.value()))
        self.along.addItem(self._cursor)
        self.along.scene().sigMouseClicked.connect(self._clicked)
        self.turn = QSlider(Qt.Orientation.Horizontal)
        self.turn.setRange(0, 180)
        self.turn.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._caption = QLabel()
        self._caption.setWordWrap(True)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnMinimumWidth(0, 108)
        grid.setColumnStretch(1, 1)
        grid.addWidget(self.along, 0, 0, 1, 2)
        grid.addWidget(self._across, 1, 0, 2, 1)
        grid.addWidget(self._caption, 1, 1)
        grid.addWidget(self.turn, 2, 1)
        self.hide()
        for signal in (measurer.changed, measurer.cursor_moved, self.turn.valueChanged):
            signal.connect(self._draw)
        stage.window_listeners.append(self._draw)

    @property
    def is_busy(self) -> bool:
        return self._drawing.running

    def _draw(self, *_: object) -> None:
        document, profile = self._session.document, self._measurer.profile
        self.setVisible(bool(document and profile and document.scan.kind == "volume"))
        if not (document and profile) or self.isHidden():
            return
        layer, angle = self._stage.main.get("scan"), self.turn.value()
        window = fitting_window(document.scan) if layer is None else tuple(layer.contrast_limits)
        wanted, distance = (profile, angle, window), profile.along[self._measurer.cursor]
        self._cursor.setValue(distance)
        drawn = self._drawn

        def work() -> tuple[Reformat, Array | None, Array]:
            reformat = drawn[1] if drawn and drawn[0][0] is profile else Reformat.along(profile)
            arrays, is_new = (document.scan.pixels, document.mask), not drawn or drawn[0] != wanted
            long = picture(*arrays, reformat.straightened(angle), window) if is_new else None
            return reformat, long, picture(*arrays, reformat.cross_section(distance, angle), window)

        def finished(future: Future[tuple[Reformat, Array | None, Array]]) -> None:
            reformat, long, across = future.result()
            if long is not None:
                self._drawn = wanted, reformat
                self.straightened.setImage(long, autoLevels=False, rect=(0, 0, profile.along[-1], 1))
                self.along.setRange(xRange=(0, profile.along[-1]), yRange=(0, 1), padding=0)
            elif self._drawn is not drawn:  # another angle came and went meanwhile
                self._draw()
            self.cross_section.setImage(across, autoLevels=False)
            self._across.autoRange(padding=0)
            side = f"{2 * reformat.offsets[-1]:.0f} {profile.measurement.geometry.unit}"
            self._caption.setText(f"Straightened and across, {side} wide. Turned by {angle}°:")

        self._drawing.run(work, finished)

    def _clicked(self, event: Any) -> None:
        self._move_cursor(self.along.getViewBox().mapSceneToView(event.scenePos()).x())

    def _move_cursor(self, distance: float) -> None:
        if profile := self._measurer.profile:
            self._measurer.move_cursor(profile.row_at(distance))
