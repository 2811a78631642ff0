"""Driving the panel as a user does: Qt mouse and key events in a real window."""

import time

import numpy as np
from napari.qt import QtViewer
from qtpy.QtCore import QEvent, QPoint, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QOpenGLWidget

from napari_vesselseg.widgets.launch import open_window
from napari_vesselseg.widgets.window import main_window_of

LEFT = Qt.MouseButton.LeftButton


class User:
    def __init__(self, size=(1400, 940)):
        self.panel = open_window()
        self.viewer, self.session = self.panel.viewer, self.panel.session
        self.window = main_window_of(self.panel)
        self.window.setGeometry(0, 0, *size)
        self.window.activateWindow()
        QTest.qWaitForWindowActive(self.window)
        self.actions, self.is_closed = 0, False

    @property
    def document(self):
        return self.session.document

    def wait(self, condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"timed out; the panel says: {self.session.activity.message}"
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            time.sleep(0.002)

    def pause(self, seconds):
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() > end)

    def settle(self):
        for _ in range(2):
            self.pause(0.06)
            self.wait(
                lambda: (
                    not (
                        self.session.activity.task
                        or self.panel.stage.is_busy
                        or self.panel.tools.is_busy
                        or self.panel.inspector.is_busy
                        or self.panel.measurer.is_busy
                        or self.panel.measure.reformat.is_busy
                    )
                )
            )

    def open(self, path):
        self.session.open([path])
        self.settle()

    def open_sample(self, name):
        self.viewer.open_sample("napari-vesselseg", name)
        self.settle()

    def press(self, button):
        assert button.isVisible()
        assert button.isEnabled()
        self.actions += 1
        QTest.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))
        self.settle()

    def pick(self, box, text):
        """Choose a line of a drop-down list."""
        self.actions += 1
        row = box.findText(text, Qt.MatchFlag.MatchContains)
        assert row >= 0
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(row, 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        self.window.activateWindow()
        self.settle()

    def key(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.actions += 1
        self.window.activateWindow()
        QTest.qWaitForWindowActive(self.window)
        QTest.keyClick(self.canvas(), key, modifier)
        self.settle()

    def canvas(self, pane=0):
        sides = self.panel.stage.sides
        holder = sides.canvases[pane - 1] if pane else self.window.centralWidget().findChild(QtViewer)
        return holder.findChild(QOpenGLWidget)

    def spot(self, index, pane=0):
        """Scroll a view to an array index, and give its pixel on the canvas."""
        viewer, layout = self.panel.stage.panes[pane].viewer, self.panel.stage.layout
        world = layout.shown(index, self.session.frame) * layout.scale
        for axis in viewer.dims.not_displayed:
            viewer.dims.set_point(axis, world[axis])
        camera, canvas = viewer.scene.camera, self.canvas(pane)
        down, right = (world[list(viewer.dims.displayed)] - camera.center[-2:]) * camera.zoom
        down *= -1 if camera.orientation2d[0] == "up" else 1
        return QPoint(*np.rint([canvas.width() / 2 + right, canvas.height() / 2 + down]).astype(int).tolist())

    def hover(self, index, pane=0):
        canvas, spot = self.canvas(pane), self.spot(index, pane)
        QTest.mouseMove(self.window.windowHandle(), canvas.mapTo(self.window, spot))
        self.pause(0.05)

    def click(self, index, pane=0):
        self.actions += 1
        QTest.mouseClick(self.canvas(pane), LEFT, pos=self.spot(index, pane))
        self.settle()

    def drag(self, *indices):
        self.actions += 1
        handle, canvas = self.window.windowHandle(), self.canvas()
        spots = [canvas.mapTo(self.window, self.spot(index)) for index in indices]
        QTest.mousePress(handle, LEFT, pos=spots[0])
        for spot in spots[1:]:
            self.pause(0.05)
            QTest.mouseMove(handle, spot)
        QTest.mouseRelease(handle, LEFT, pos=spots[-1])
        self.settle()

    def screenshot(self, path):
        self.pause(0.4)
        self.viewer.screenshot(str(path), canvas_only=False, flash=False)

    def close(self):
        self.is_closed = True
        self.viewer.close()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # as an event loop would
