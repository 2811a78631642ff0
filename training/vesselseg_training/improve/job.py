"""Starting a fine-tuning job in a child process, and taking its result."""

import secrets
import shutil
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from napari_vesselseg.errors import ChoiceNeeded, VesselsegError
from napari_vesselseg.inference.segment import modality_of
from napari_vesselseg.io.load import load_case
from napari_vesselseg.models.card import Modality
from napari_vesselseg.models.store import Model, chosen_name, find_model, home
from napari_vesselseg.review.study import Study
from napari_vesselseg.scan.labels import Target
from vesselseg_training.data.approved import coverage_of
from vesselseg_training.data.layouts import first_case
from vesselseg_training.improve.gate import Outcome
from vesselseg_training.process import Listener, ask

MINUTES: dict[Modality, float] = {"xray": 3, "ct": 15}
CANDIDATE = "model.safetensors"


class Job(BaseModel):
    data: list[Path]
    """A data set's or a study's folder; with `from_panel`, whatever was opened."""
    model: str | None = None
    target: Target = "tree"
    labels: str | None = None
    patients: Path | None = None
    minutes: float | None = None
    """For everything, the comparison included."""
    steps: int | None = None
    """The most steps of training, instead of the recipe's."""
    device: str = "auto"
    from_panel: bool = False
    """Take approved cases alone, and leave the processor to the window when it wants it."""

    def parent(self) -> Model:
        parent = find_model(self.model or chosen_name(_modality_in(self.data[0])))
        if self.target not in (outputs := parent.card.architecture.outputs):
            raise VesselsegError(
                parent.name, f"it has no target {self.target}", f"use {' or '.join(outputs)}"
            )
        return parent


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    model: Path
    pictures: list[Path]
    """Old beside new, for each of the outcome's cases."""


def picture_file(folder: Path, index: int) -> Path:
    return folder / f"held-out-{index + 1}.png"


@contextmanager
def fine_tuned(
    job: Job, listener: Listener | None = None, cancel: threading.Event | None = None
) -> Iterator[Result]:
    """Waits for the job. The result's files last as long as the block. No study or model is touched."""
    began, parent = time.time(), job.parent()
    deadline = began + 60 * (job.minutes or MINUTES[parent.card.modality])
    with _workshop() as folder:
        request = {
            "job": job.model_copy(update={"model": str(parent.path)}).model_dump(mode="json"),
            "folder": str(folder),
            "span": (began, deadline),
        }
        reply = ask("vesselseg_training.improve.worker", "Fine-tuning", request, listener, cancel)
        outcome = Outcome.model_validate(reply)
        yield Result(
            outcome, folder / CANDIDATE, [picture_file(folder, n) for n in range(len(outcome.cases))]
        )


@contextmanager
def _workshop() -> Iterator[Path]:
    """A folder for the job's copies of the scans. Those that killed jobs left behind are deleted."""
    shelf = home() / "fine-tuning"
    for lock in shelf.glob("*.lock"):
        with suppress(Timeout, OSError):
            with FileLock(lock, blocking=False):
                shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
            lock.unlink()
    folder = shelf / secrets.token_hex(6)
    try:
        folder.mkdir(0o700, parents=True)
    except OSError as error:
        raise VesselsegError(shelf, "it cannot be written", "set VESSELSEG_HOME to another folder") from error
    with FileLock(folder.with_suffix(".lock")):
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _modality_in(folder: Path) -> Modality:
    records = (entry.record for entry in Study.open([folder]).entries)
    approved = Counter(record.kind == "volume" for record in records if record and coverage_of(record))
    if approved:
        return "ct" if approved.most_common(1)[0][0] else "xray"
    try:
        return modality_of(load_case(first_case(folder)))
    except ChoiceNeeded as error:
        raise VesselsegError(error.subject, error.cause, "name the model to improve with --model") from error
