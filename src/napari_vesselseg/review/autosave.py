"""Saving a case soon after each change, on a thread of its own."""

import threading
from collections.abc import Callable
from contextlib import suppress

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.review.storage import StoredCase

_POLL_SECONDS = 0.15
_RETRY_SECONDS = 2.0


class Autosave:
    """`notify` is called, from any thread, after each attempt."""

    def __init__(self, case: StoredCase, notify: Callable[[], None] = lambda: None) -> None:
        self.case, self.notify = case, notify
        self.failure: VesselsegError | None = None
        """Why the last attempt failed. Attempts go on until one succeeds."""
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="autosave")
        self._thread.start()

    def flush(self) -> None:
        """Save now, on the caller's thread, and raise if that fails."""
        try:
            self.case.save()
            self.failure = None
        except VesselsegError as failure:
            self.failure = failure
            raise
        except Exception as error:  # whatever it is, the user must hear of it, and attempts must go on
            cause = "memory ran out" if isinstance(error, MemoryError) else f"a {type(error).__name__} arose"
            name = self.case.document.scan.name
            self.failure = VesselsegError(
                name, f"{cause} while saving", "close other programs, or use Save mask as"
            )
            raise self.failure from error
        finally:
            self.notify()

    def stop(self) -> None:
        """Let go of the case. Call `flush` first, unless its unsaved changes are to be dropped."""
        self._stopped.set()
        self._thread.join()
        self.case.shelf.release()

    def _run(self) -> None:
        """Not a daemon: when the program ends without closing the case, this saves once more."""
        ending = False
        while not ending and not self._stopped.wait(_RETRY_SECONDS if self.failure else _POLL_SECONDS):
            ending = not threading.main_thread().is_alive()
            if not self.case.is_saved:
                with suppress(VesselsegError):
                    self.flush()
