"""A whole run: from a recipe and a folder to a model file. A run that was stopped goes on where it was."""

import hashlib
import math
import shutil
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock, Timeout

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.models.card import CtnSpec, Score
from napari_vesselseg.models.files import build, load_model
from napari_vesselseg.models.store import find_model
from vesselseg_training.data.cache import Cache
from vesselseg_training.lineage import save_descendant, teacher_of
from vesselseg_training.loop.checkpoint import load_checkpoint, save_checkpoint
from vesselseg_training.loop.curves import Row, write_curves
from vesselseg_training.loop.team import Team
from vesselseg_training.loop.trainer import Trainer
from vesselseg_training.patches.stream import Stream, fixed_patches, side_at
from vesselseg_training.recipe import Recipe
from vesselseg_training.sources import Prepared, Say

MODEL_FILE = "model.safetensors"
_LOG_ROWS, _VALIDATIONS, _MOST_VALIDATED = 500, 50, 100


@dataclass
class _History:
    rows: list[Row] = field(default_factory=list)
    pending: list[list[float]] = field(default_factory=list)
    """The loss and Dice of the steps since the last row."""
    lowest: float | None = None
    """Of the validation losses."""
    seconds: float = 0


class Run:
    def __init__(self, recipe: Recipe, root: Path, folder: Path, device: str, say: Say) -> None:
        """Data sets are looked for under `root`, and all that the run writes goes to `folder`."""
        self.recipe, self.root, self.folder, self.say = recipe, root, folder, say
        self.parent = find_model(recipe.parent) if recipe.parent else None
        spec = self.parent.card.architecture if self.parent else recipe.architecture
        assert spec
        self.spec, self.ndim = spec, 3 if isinstance(spec, CtnSpec) else 2
        if isinstance(spec, CtnSpec):
            self._check_patch(spec)
        self.team = Team.join(device, self.ndim)
        self.data = Prepared(recipe, spec, Cache(folder / "vesselseg-cache"))
        self.history = _History()

    def _check_patch(self, spec: CtnSpec) -> None:
        schedule = self.recipe.schedule
        sides = [side_at(schedule, done) or spec.resize_to for done in (0, 0.999999)]
        if min(side or 0 for side in sides) < spec.least_tile:
            cause = f"CT needs patches of {spec.least_tile} voxels or more throughout"
            raise VesselsegError(self.recipe.name, cause, "set schedule.patch")

    def prepare(self) -> list[str]:
        """Check and cache the data, and return the notes on it."""
        self.folder.mkdir(parents=True, exist_ok=True)
        seen = frozenset(self.parent.card.trained_on if self.parent else ())
        teacher = teacher_of(self.parent.path, str(self.team.backend.device)) if self.parent else None
        with FileLock(self.folder / "cache.lock"):  # one process prepares, and the others find it done
            self.data.gather(self.root, seen, teacher, self.say, self.team.helpers)
        if self.recipe.schedule.keep == "best" and not any(self.data.sources(held_out=True)):
            raise VesselsegError(
                self.root, "no case is held out to choose the best by", "add cases, or keep the last"
            )
        return self.data.notes

    def train(self) -> Path:
        try:
            with FileLock(self.folder / f"process-{self.team.rank}.lock", blocking=False):
                self._train()
        except Timeout:
            raise VesselsegError(self.folder, "another run is using it", "choose another folder") from None
        self.team.leave()
        if self.team.leads:
            shutil.rmtree(self.data.cache.folder, ignore_errors=True)
        return self.folder / MODEL_FILE

    def _train(self) -> None:
        recipe, schedule, checkpoint = (
            self.recipe,
            self.recipe.schedule,
            self.folder / "checkpoint.safetensors",
        )
        torch.manual_seed(recipe.seed)
        trainer = Trainer(self._first_network(), recipe, self.team, self.ndim)
        if checkpoint.exists():
            self.history = _History(**load_checkpoint(checkpoint, trainer, self._identity))
        stream = Stream(
            self.data.sources(held_out=False),
            [data.share for data in recipe.data],
            schedule.batch,
            recipe.seed,
        )
        saved, side, batches = time.monotonic(), None, None
        began, done = saved - self.history.seconds, self._done(trainer)
        while done < 1:
            if batches is None or side != side_at(schedule, done):
                batches = trainer.batches(stream, side := side_at(schedule, done), self.team.helpers)
            loss, dice = trainer.advance(batches, done)
            self.history.seconds = time.monotonic() - began
            before, done = done, self._done(trainer)
            self.say(f"Step {trainer.step} of {self._steps}, loss {loss:.3f}", done)
            if self.team.leads:
                self._record(trainer, loss, dice, before, done)
                if done == 1 or time.monotonic() - saved >= schedule.checkpoint_seconds:
                    save_checkpoint(checkpoint, trainer, self._identity, vars(self.history))
                    if self.history.rows:
                        write_curves(self.folder, self.history.rows)
                    saved = time.monotonic()
        if self.team.leads:
            if schedule.keep == "last":
                self._save(trainer, self.folder / MODEL_FILE)
            else:
                shutil.copyfile(self.folder / "best.safetensors", self.folder / MODEL_FILE)

    def _first_network(self) -> torch.nn.Module:
        if self.parent:
            return load_model(self.parent.path, self.recipe.data[0].target)
        try:
            return build(self.spec, pretrained=self.recipe.start == "backbone")
        except Exception as error:  # the hub's client has many kinds
            cause = f"the network cannot be built, or its backbone downloaded ({type(error).__name__})"
            raise VesselsegError(
                self.recipe.name, cause, "check the architecture and the connection"
            ) from error

    @property
    def _steps(self) -> int:
        schedule = self.recipe.schedule
        patches = schedule.batch * schedule.accumulate * self.team.size
        return schedule.steps or math.ceil((schedule.epochs or 0) * len(self.data.trained) / patches)

    def _done(self, trainer: Trainer) -> float:
        """The share of the steps or of the time, whichever is further on. All processes agree on it."""
        done = trainer.step / self._steps
        if minutes := self.recipe.schedule.minutes:
            seconds = self.team.mean(torch.tensor(self.history.seconds, device=self.team.backend.device))
            done = max(done, seconds.item() / (60 * minutes))
        return min(done, 1)

    @property
    def _identity(self) -> str:
        """A run may be made longer or shorter as it is resumed; nothing else may change."""
        timing = {"steps", "epochs", "minutes", "checkpoint_seconds"}
        fixed = self.recipe.model_dump_json(exclude={"summary": True, "terms": True, "schedule": timing})
        contents = [item.content for item in self.data.trained]
        return hashlib.sha256(repr((fixed, contents, self.team.size)).encode()).hexdigest()

    def _record(self, trainer: Trainer, loss: float, dice: float, before: float, done: float) -> None:
        history, step, schedule = self.history, trainer.step, self.recipe.schedule
        history.pending.append([loss, dice])

        def is_due(times: int) -> bool:
            return int(done * times) > int(before * times)

        if not (is_due(_LOG_ROWS) or is_due(_VALIDATIONS)):
            return
        means, history.pending = np.mean(history.pending, 0).tolist(), []
        held_out, checked = self.data.sources(held_out=True), None
        if any(held_out) and is_due(_VALIDATIONS):
            checked = trainer.validate(
                fixed_patches(held_out, schedule.patch if self.ndim == 3 else None, _MOST_VALIDATED)
            )
        history.rows.append([step, schedule.rate(step - 1, before), *means, *(checked or (None, None))])
        if checked and (history.lowest is None or checked[0] < history.lowest):
            history.lowest = checked[0]
            if schedule.keep == "best":
                self._save(trainer, self.folder / "best.safetensors")

    def _save(self, trainer: Trainer, path: Path) -> None:
        recipe, checked = self.recipe, self.history.rows[-1][-1]
        simulated = sum(data.simulated or 0 for data in recipe.data)
        real = {item.content for item in self.data.trained} - {""}
        cases = f"{len(real)} real and {simulated} simulated"
        about = {
            "name": recipe.name,
            "summary": recipe.summary or f"Trained with the recipe {recipe.name}.",
            "training": f"{trainer.step} steps of the recipe {recipe.name}, on {cases} cases.",
            "terms": recipe.terms,
            "scores": []
            if checked is None
            else [Score(data="held-out patches", metric="soft Dice", value=checked)],
        }
        save_descendant(path, trainer.network, self.spec, self.parent, self.data.trained, about)
