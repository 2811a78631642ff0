"""The one long job that the user is waiting for, and what there is to tell them."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from qtpy.QtCore import QObject, Signal

from napari_vesselseg.errors import Cancelled, VesselsegError
from napari_vesselseg.inference.process import Progress
from napari_vesselseg.widgets.jobs import Jobs


class Activity(QObject):
    changed = Signal()

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self.task = ""
        """What is being done, or "" when nothing is."""
        self.progress: float | None = None
        self.can_cancel = False
        self.message, self.is_error = "", False
        self._cancel = threading.Event()

    def say(self, message: str, *, error: bool = False) -> None:
        self.message, self.is_error = message, error
        self.changed.emit()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show a failure in the panel instead of raising it."""
        try:
            yield
        except Cancelled:
            self.say("Cancelled.")
        except VesselsegError as error:
            self.say(error.brief, error=True)

    def start[T](
        self,
        task: str,
        work: Callable[[Progress, threading.Event], T],
        finished: Callable[[Future[T]], object],
        *,
        can_cancel: bool = False,
    ) -> None:
        """Does nothing while another task runs."""
        if self.task:
            return
        cancel = self._cancel = threading.Event()
        self.task, self.progress, self.can_cancel = task, None, can_cancel
        self.say("")

        def advance(share: float) -> None:
            self.progress = share
            self._jobs.post(self.changed.emit)

        def then(future: Future[T]) -> None:
            self.task = ""
            try:
                with self.reporting():
                    finished(future)
            finally:
                self.changed.emit()

        self._jobs.run(lambda: work(advance, cancel), then)

    def cancel(self) -> None:
        self._cancel.set()
