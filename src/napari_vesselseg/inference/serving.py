"""The child's side of a `ModelProcess`: serves requests until the parent closes the pipe or dies."""

import os
import queue
import signal
import threading
from collections.abc import Callable
from typing import IO, Any

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.inference.messages import Message, receive, send

Answer = Callable[[Message, Callable[[Any], None]], Message]
"""From a request and a function that reports progress, to the reply."""


def serve(load: Callable[[], Answer], at_exit: Callable[[], None] = lambda: None) -> None:
    """`load` imports the libraries and returns the function that answers."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent to act on
    # The pipes move off the standard streams, which libraries print to and, on Windows, probe as they load.
    inbox, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    answer = load()
    requests: queue.SimpleQueue[Message] = queue.SimpleQueue()

    def leave() -> None:
        at_exit()
        os._exit(0)

    threading.Thread(target=_listen, args=(inbox, requests, leave), daemon=True).start()
    while True:
        try:
            send(replies, answer(requests.get(), lambda done: send(replies, {"progress": done})))
        except BrokenPipeError:
            leave()
        except VesselsegError as error:
            send(replies, {"error": error.args})
        except Exception as error:
            detail = f"{type(error).__name__}: {str(error).partition(os.linesep)[0]}"
            send(replies, {"error": ["", f"the model failed ({detail})", "try again with --device cpu"]})


def _listen(pipe: IO[bytes], requests: queue.SimpleQueue[Message], leave: Callable[[], None]) -> None:
    """Reading goes on during a job, so that the parent's end is noticed at once."""
    try:
        while True:
            requests.put(receive(pipe))
    finally:
        leave()
