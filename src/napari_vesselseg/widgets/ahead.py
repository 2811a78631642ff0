"""Loading and segmenting the next case while the user works on this one."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

from napari_vesselseg.errors import Cancelled, VesselsegError
from napari_vesselseg.inference.filling import best_filled_frame
from napari_vesselseg.review.bulk import Finder, predict
from napari_vesselseg.review.storage import StoredCase
from napari_vesselseg.review.study import Entry
from napari_vesselseg.widgets.jobs import Jobs

Opened = tuple[StoredCase, int]
"""A case, and the frame to show first."""


def opened(stored: StoredCase) -> Opened:
    document = stored.document
    if document.scan.kind != "cine":
        return stored, 0
    covers = document.decision.covers if document.decision else None
    reviewed = (covers.frames if covers else None) or document.edited_frames()
    return stored, reviewed[0] if reviewed else best_filled_frame(document.scan)


class Ahead:
    """Prepares one case at a time, however fast the user leafs through."""

    def __init__(self, jobs: Jobs, finished: Callable[[], object]) -> None:
        self._jobs, self._finished = jobs, finished
        self._entry: Entry | None = None
        self._future: Future[Opened] | None = None
        self._cancel = threading.Event()

    @property
    def is_working(self) -> bool:
        return self._future is not None and not self._future.done()

    def is_ready(self, entry: Entry | None) -> bool:
        return entry is self._entry and self._future is not None and self._future.done()

    def prepare(self, entry: Entry | None, finder: Finder) -> None:
        if entry is None or entry is self._entry or self.is_working:
            return
        cancel = self._cancel = threading.Event()

        def work() -> Opened:
            stored = entry.open()
            with suppress(VesselsegError, Cancelled):  # the user sees the cause on pressing Find vessels
                predict(entry, stored, finder, cancel)
            return opened(stored)

        self._entry, self._future = entry, self._jobs.run(work, lambda _: self._finished())

    def take(self, entry: Entry) -> Opened | None:
        """Off the GUI thread: the prepared case, once it is ready, unless someone has saved it since."""
        if entry is not self._entry or (future := self._future) is None:
            return None
        failed, self._entry = future.exception(), None
        return None if failed or future.result()[0].is_stale else future.result()

    def stop(self) -> None:
        """End the segmenting, if any is under way."""
        self._cancel.set()

    def wait(self) -> None:
        if future := self._future:
            future.exception()
