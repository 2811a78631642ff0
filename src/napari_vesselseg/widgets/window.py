"""The panel's hold on napari's window: keys, dropped files and closing."""

from collections.abc import Callable
from pathlib import Path

from qtpy.QtCore import QEvent, QObject
from qtpy.QtGui import QDropEvent, QKeySequence, QShortcut
from qtpy.QtWidgets import QMainWindow, QWidget

from napari_vesselseg.widgets.contributions import can_open


def main_window_of(widget: QWidget | None) -> QMainWindow | None:
    while widget is not None and not isinstance(widget, QMainWindow):
        widget = widget.parentWidget()
    return widget


class WindowHooks(QObject):
    """Keys are bound on the window, so that they work whichever layer is selected.

    Drops are taken here because napari would ask which reader to use, for every file.
    """

    def __init__(
        self,
        window: QMainWindow,
        keys: dict[str, Callable[[], object]],
        dropped: Callable[[list[Path]], object],
        may_close: Callable[[], bool],
        closed: Callable[[], object],
    ) -> None:
        super().__init__(window)
        self._window, self._dropped, self._may_close, self._closed = window, dropped, may_close, closed
        self._closing = False
        self._shortcuts = [QShortcut(QKeySequence(key), window) for key in keys]
        for shortcut, action in zip(self._shortcuts, keys.values(), strict=True):
            shortcut.setAutoRepeat(False)
            shortcut.activated.connect(action)
        watched = [
            window,
            *(
                child
                for child in window.findChildren(QWidget)
                if child.acceptDrops() and not child.inherits("QLineEdit")
            ),
        ]
        for widget in watched:
            widget.installEventFilter(self)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if not vars(self):  # removed, or collected by Python while Qt takes the window down
            return False
        if isinstance(event, QDropEvent) and (mime := event.mimeData()):  # and its subclasses for dragging
            paths = [Path(url.toLocalFile()) for url in mime.urls() if url.isLocalFile()]
            if paths and all(map(can_open, paths)):
                event.acceptProposedAction()
                if event.type() == QEvent.Type.Drop:
                    self._dropped(paths)
                return True
        elif event and watched is self._window and event.type() == QEvent.Type.Close:
            self._closing = self._may_close()
            if not self._closing:
                event.ignore()
                return True
        elif event and watched is self._window and event.type() == QEvent.Type.Hide:
            closing, self._closing = self._closing, False
            if closing and not event.spontaneous():  # only now, since napari may ask too
                self._closed()
        return False

    def remove(self) -> None:
        """Let go of the window and the panel now. Doing so as Qt deletes this would delete it twice."""
        for shortcut in self._shortcuts:
            shortcut.setEnabled(False)
            shortcut.activated.disconnect()
        vars(self).clear()
