"""Serves requests from standard input until the parent closes it or dies."""

import os
import queue
import signal
import threading
from pathlib import Path
from typing import IO

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.inference.messages import Message, receive, send
from napari_vesselseg.scan import Geometry, Scan


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent to act on
    # The pipes move off the standard streams, which libraries print to and, on Windows, probe as they load.
    inbox, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    from napari_vesselseg.inference.worker import engine

    requests: queue.SimpleQueue[Message] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(inbox, requests), daemon=True).start()

    def answer(request: Message) -> Message:
        model, device = Path(request["model"]), request["device"]
        if "pixels" not in request:
            return {"device": str(engine.prepare(model, device))}
        geometry = Geometry(**{**request["geometry"], "shape": tuple(request["geometry"]["shape"])})
        scan = Scan(request["pixels"], request["kind"], geometry, exposed=request["exposed"])
        return vars(
            engine.run(model, scan, request["target"], device, lambda done: send(replies, {"progress": done}))
        )

    while True:
        try:
            send(replies, answer(requests.get()))
        except BrokenPipeError:
            os._exit(0)
        except VesselsegError as error:
            send(replies, {"error": error.args})
        except Exception as error:
            detail = f"{type(error).__name__}: {str(error).partition(os.linesep)[0]}"
            send(replies, {"error": ["", f"the model failed ({detail})", "try again with --device cpu"]})


def _listen(pipe: IO[bytes], requests: "queue.SimpleQueue[Message]") -> None:
    """Reading goes on during a job, so that the parent's end is noticed at once."""
    try:
        while True:
            requests.put(receive(pipe))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
