"""Training in a child process, so that the caller imports no torch and can always stop it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from napari_vesselseg.inference.messages import Message
from napari_vesselseg.inference.process import ModelProcess
from vesselseg_training.recipe import Recipe

_REUSED_BYTES = 1 << 29


@dataclass(frozen=True)
class Update:
    doing: str
    done: float
    """The share of that."""
    notes: list[str] = field(default_factory=list)
    dice: float | None = None
    """The soft Dice of the step that was just taken."""


Listener = Callable[[Update], None]


def ask(
    module: str, subject: str, request: Message, listener: Listener | None, cancel: threading.Event | None
) -> Message:
    """One request to a process of its own, which ends with it."""
    process = ModelProcess(module, _REUSED_BYTES)
    try:
        return process.ask(subject, request, listener and (lambda fields: listener(Update(**fields))), cancel)
    finally:
        process.stop()


def train(
    recipe: Recipe,
    root: Path,
    folder: Path,
    device: str = "auto",
    listener: Listener | None = None,
    cancel: threading.Event | None = None,
) -> Path:
    """Run `recipe` on the data sets under `root`, or resume it in `folder`. Returns the model file."""
    request = {"recipe": recipe.model_dump(), "root": str(root), "folder": str(folder), "device": device}
    return Path(ask("vesselseg_training.worker", recipe.name, request, listener, cancel)["model"])
