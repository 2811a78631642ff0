"""The model process, as the window, the command line and scripts see it."""

import atexit
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from napari_vesselseg.errors import Cancelled, VesselsegError
from napari_vesselseg.inference.messages import Message, receive, send

Progress = Callable[[float], None]


class ModelProcess:
    """Starts on first use, serves one request at a time from any thread, and starts anew after a crash."""

    def __init__(self, module: str = "napari_vesselseg.inference.worker", allocator: int = 1 << 26) -> None:
        """`module` calls `serving.serve`. Buffers up to `allocator` bytes are kept for reuse."""
        self._module = module
        # glibc then reuses the large buffers of one layer for the next, and faults in new ones as huge pages.
        self._settings = {
            "MALLOC_MMAP_THRESHOLD_": str(allocator),
            "MALLOC_TRIM_THRESHOLD_": str(4 * allocator),
            "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
        }
        self._child: subprocess.Popen[bytes] | None = None
        self._turn = threading.Lock()
        self._life = threading.Lock()

    @property
    def pid(self) -> int | None:
        child = self._child
        return child.pid if child and child.poll() is None else None

    def start(self) -> subprocess.Popen[bytes]:
        """Returns at once; the child imports torch meanwhile."""
        with self._life:
            if self._child is None or self._child.poll() is not None:
                # Not multiprocessing, which would run a script without a __main__ guard again.
                self._child = subprocess.Popen(
                    [sys.executable, "-P", "-W", "ignore", "-m", self._module],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    pipesize=1 << 20,
                    env={
                        **self._settings,
                        **os.environ,
                        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
                    },
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            return self._child

    def stop(self) -> None:
        """End the process and its work, and give back its memory."""
        with self._life:
            child, self._child = self._child, None
        if child:
            child.kill()
            threading.Thread(target=self._reap, args=(child,), daemon=True).start()

    def _reap(self, child: subprocess.Popen[bytes]) -> None:
        with self._turn, suppress(OSError), child:  # leaving closes its pipes and waits
            pass

    def ask(
        self,
        subject: str,
        request: Message,
        progress: Callable[[Any], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> Message:
        """Wait for the reply. Setting `cancel` ends the process and raises Cancelled."""
        cancel = cancel or threading.Event()
        with self._stopped_by(cancel), self._turn:
            if cancel.is_set():
                raise Cancelled
            child = self.start()
            assert child.stdin
            assert child.stdout
            try:
                send(child.stdin, request)
                while "progress" in (reply := receive(child.stdout)):
                    if progress:
                        progress(reply["progress"])
            except BaseException as error:  # Ctrl+C too: the pipes are now in mid-message
                self.stop()
                if cancel.is_set():
                    raise Cancelled from None
                if isinstance(error, EOFError | OSError):
                    cause = "the model process ended, perhaps for lack of memory"
                    raise VesselsegError(subject, cause, "close other programs and try again") from error
                raise
        if "error" in reply:
            about, cause, remedy = reply["error"]
            raise VesselsegError(about or subject, cause, remedy)
        return reply

    @contextmanager
    def _stopped_by(self, cancel: threading.Event) -> Iterator[None]:
        finished = threading.Event()

        def watch() -> None:
            while not finished.wait(0.02):
                if cancel.is_set():
                    self.stop()
                    return

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()


@cache
def shared_process() -> ModelProcess:
    process = ModelProcess()
    atexit.register(process.stop)
    return process
