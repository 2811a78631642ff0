"""The training process. `process` is how the window and the command line see it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from napari_vesselseg.inference.messages import Message
from napari_vesselseg.inference.serving import Answer, serve
from vesselseg_training.recipe import Recipe


def _load() -> Answer:
    from vesselseg_training.run import Run

    def answer(request: Message, progress: Callable[[Any], None]) -> Message:
        def say(doing: str, done: float) -> None:
            progress({"doing": doing, "done": done})

        recipe = Recipe.model_validate(request["recipe"])
        run = Run(recipe, Path(request["root"]), Path(request["folder"]), request["device"], say)
        progress({"doing": "Starting", "done": 0, "notes": run.prepare()})
        return {"model": str(run.train())}

    return answer


if __name__ == "__main__":
    serve(_load)
