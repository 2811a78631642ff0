"""The fine-tuning process. It writes to its own folder alone, and deletes that if its parent dies."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from napari_vesselseg.inference.messages import Message
from napari_vesselseg.inference.serving import Answer, serve
from vesselseg_training.improve.job import Job

_folders: list[Path] = []


def _load() -> Answer:
    from vesselseg_training.improve.tuning import Tuning

    def answer(request: Message, progress: Callable[[Any], None]) -> Message:
        job, folder = Job.model_validate(request["job"]), Path(request["folder"])
        _folders.append(folder)
        if job.from_panel and hasattr(os, "nice"):
            os.nice(10)
        return Tuning(job, folder, tuple(request["span"]), progress).run().model_dump()

    return answer


def _tidy() -> None:
    for folder in _folders:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    serve(_load, _tidy)
