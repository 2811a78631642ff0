"""Work off the GUI thread, with its outcome delivered back on it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from qtpy.QtCore import QEventLoop, QObject, Qt, QTimer, Signal
from qtpy.QtWidgets import QApplication


def in_thread[T](work: Callable[[], T]) -> Future[T]:
    """A daemon thread, so that a long read never keeps a closed window's process alive."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def while_painting[T](work: Callable[[], T]) -> T:
    """For hooks that napari calls on the GUI thread and waits for: the window goes on painting."""
    future = in_thread(work)
    if QApplication.instance():
        loop, timer = QEventLoop(), QTimer()
        timer.timeout.connect(lambda: loop.quit() if future.done() else None)
        timer.start(10)
        loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    return future.result()


class Jobs(QObject):
    _called = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._closed = False
        self._called.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def _call(self, action: Callable[[], object]) -> None:
        if not self._closed:
            action()

    def post(self, action: Callable[[], object]) -> None:
        """From any thread: run `action` on the GUI thread."""
        if not self._closed:
            self._called.emit(action)

    def run[T](self, work: Callable[[], T], finished: Callable[[Future[T]], object]) -> Future[T]:
        future = in_thread(work)
        future.add_done_callback(lambda _: self.post(lambda: finished(future)))
        return future

    def close(self) -> None:
        self._closed = True


class Latest:
    """Runs one job at a time. Of those asked for meanwhile, only the last is run."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self.running = False
        self._waiting: tuple[Callable[[], Any], Callable[[Future[Any]], object]] | None = None

    def run[T](self, work: Callable[[], T], finished: Callable[[Future[T]], object]) -> None:
        if self.running:
            self._waiting = work, finished
            return

        def then(future: Future[T]) -> None:
            self.running, waiting, self._waiting = False, self._waiting, None
            if waiting:
                self.run(*waiting)
            finished(future)

        self.running = True
        self._jobs.run(work, then)
