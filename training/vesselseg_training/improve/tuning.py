"""One fine-tuning job: read the cases, score the old model, train, score the new one. All by a deadline."""

import hashlib
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from PIL import Image

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.models.card import Score
from napari_vesselseg.models.files import load_model
from napari_vesselseg.models.store import Model
from napari_vesselseg.review.study import Study
from napari_vesselseg.scan.labels import CT_CLASSES
from napari_vesselseg.simulate import random_angiogram, simulate_ct
from vesselseg_training.data.approved import approved_examples
from vesselseg_training.data.cache import Cache, Item
from vesselseg_training.data.examples import Example, Labelled
from vesselseg_training.data.intake import Intake
from vesselseg_training.data.layouts import Wanted, find_examples
from vesselseg_training.data.patients import grouped
from vesselseg_training.improve.gate import HELD_OUT_SHARE, Change, HeldOutCase, Outcome
from vesselseg_training.improve.job import CANDIDATE, Job, picture_file
from vesselseg_training.improve.scoring import Marks, dice, mark
from vesselseg_training.lineage import kept_outputs, save_descendant, teacher_of
from vesselseg_training.loop.team import Team
from vesselseg_training.loop.trainer import Trainer
from vesselseg_training.patches.stream import Stream, side_at
from vesselseg_training.recipe import read_recipe
from vesselseg_training.sources import simulate_items, source_of

_READING, _SCORING = 0.3, 0.15  # the most of the time that each may take
_ALWAYS_READ = 12
_FRAMES_SCORED = 5  # of one cine
_SPARE_SECONDS = 5


class Tuning:
    def __init__(
        self, job: Job, folder: Path, span: tuple[float, float], report: Callable[[dict[str, Any]], None]
    ) -> None:
        """`span` is when the job was asked for and when it must be done, in seconds since the epoch."""
        self.job, self.folder, self.span, self._report = job, folder, span, report
        self.parent = job.parent()
        self.spec, self.is_ct = self.parent.card.architecture, self.parent.card.modality == "ct"
        self.recipe = read_recipe(f"improve-{self.parent.card.modality}")
        self.cache, self.notes = Cache(folder / "cache"), list[str]()

    def run(self) -> Outcome:
        items = self._read()
        trained = [item for item in items if not item.held_out]
        if not trained:
            raise VesselsegError(
                self.job.data[0], "every case is held out, so none is left to train on", "add a few more"
            )
        held_out = list(dict.fromkeys(example for item, example in items.items() if item.held_out))
        checks, started = self._simulated_checks(), time.time()
        self._say("Scoring the old model")
        old_checks = self._marks(self.parent.path, checks)
        old = [
            self._marks(self.parent.path, _frames_of(one))
            for one in self._in_time(held_out, _SCORING, 1, "held-out")
        ]
        # With no scan held out, the drift of CT's other class is measured on one that is trained on.
        witness = _frames_of(items[trained[0]]) if self.is_ct and not held_out else []
        witnessed = self._marks(self.parent.path, witness)
        trainer = self._train(trained, self.span[1] - 1.2 * (time.time() - started) - _SPARE_SECONDS)

        self._say("Scoring the new model")
        name, path = (
            f"{self.parent.card.architecture.network}-{datetime.now():%Y%m%d-%H%M%S}",
            self.folder / CANDIDATE,
        )
        about: dict[str, Any] = {"name": name, "summary": "", "training": "", "terms": self.parent.card.terms}
        save_descendant(path, trainer.network, self.spec, self.parent, trained, about)
        new_checks = self._marks(path, checks)
        new = [self._marks(path, _frames_of(one)) for one in held_out[: len(old)]]
        outcome = Outcome(
            name=name,
            parent=self.parent.name,
            trained_cases=len({items[item] for item in trained}),
            steps=trainer.step,
            cases=self._compare(held_out, old, new),
            by_patient=all(example.patient for example in items.values()),
            simulated={
                kind: _change(
                    [one.by_class[kind] for one in old_checks], [one.by_class[kind] for one in new_checks]
                )
                for kind in old_checks[0].by_class
            },
            drift=self._drift(trained, [*old, witnessed], [*new, self._marks(path, witness)]),
            notes=self.notes,
        )
        save_descendant(
            path, trainer.network, self.spec, self.parent, trained, about | _card_words(outcome, self.parent)
        )
        return outcome

    def _say(self, doing: str, **more: Any) -> None:
        began, deadline = self.span
        self._report({"doing": doing, "done": min((time.time() - began) / (deadline - began), 1), **more})

    def _in_time[T](self, cases: list[T], share: float, least: int, kind: str) -> Iterator[T]:
        stop = time.time() + share * (self.span[1] - self.span[0])
        for count, case in enumerate(cases):
            if count >= least and time.time() > stop:
                self.notes.append(f"The time allowed only {count} of the {len(cases)} {kind} cases.")
                return
            yield case

    def _read(self) -> dict[Item, Example]:
        job = self.job
        if job.from_panel:
            examples = approved_examples(Study.open(job.data).entries, self.is_ct, job.target)
            examples = grouped(
                examples, job.patients or job.data[0] / "patients.csv", required=bool(job.patients)
            )
        else:
            examples = find_examples(job.data[0], Wanted(self.is_ct, job.target, job.labels, job.patients))
        examples.sort(key=lambda one: hashlib.sha256(one.name.encode("utf-8", "replace")).digest())
        teacher, seen = teacher_of(self.parent.path, job.device), frozenset(self.parent.card.trained_on)
        intake = Intake(self.cache, "case", self.spec, HELD_OUT_SHARE, seen, teacher, caches_held_out=False)
        intake.take(
            self._in_time(examples, _READING, _ALWAYS_READ, "labelled"),
            lambda _: self._say("Reading the cases"),
        )
        self.notes += intake.notes
        if not intake.items:
            cause = "it holds no case to learn from" + (
                f" ({intake.notes[0].rstrip('.')})" if intake.notes else ""
            )
            raise VesselsegError(job.data[0], cause, "approve some")
        self._say("Reading the cases", notes=self.notes)
        return intake.items

    def _simulated_checks(self) -> list[Labelled]:
        if self.is_ct:
            scans, covers = iter([simulate_ct(1)]), tuple(CT_CLASSES.values())
        else:
            scans, covers = (
                (pair for seed in range(99) if (pair := random_angiogram(seed))[1].mask.any()),
                ("tree",),
            )
        return [Labelled(scan, truth.mask, covers, "") for scan, truth in islice(scans, 4)]

    def _marks(self, model: Path, cases: Iterable[Labelled]) -> list[Marks]:
        find = teacher_of(model, self.job.device, self.job.target)
        return [mark(find(case.scan), case) for case in cases]

    def _train(self, trained: list[Item], stop: float) -> Trainer:
        recipe, schedule, ndim = self.recipe, self.recipe.schedule, 3 if self.is_ct else 2
        sources = []
        for data in recipe.data:
            items = (
                simulate_items(self.cache, data.simulated, self.spec, lambda doing, _: self._say(doing))
                if data.simulated
                else trained
            )
            sources.append(
                source_of(
                    self.cache,
                    items,
                    self.spec,
                    data.augment or recipe.augment,
                    simulated=bool(data.simulated),
                )
            )
        stream = Stream(sources, [data.share for data in recipe.data], schedule.batch, recipe.seed)
        trainer = Trainer(
            load_model(self.parent.path, self.job.target), recipe, Team.alone(self.job.device, ndim), ndim
        )
        start, done, slowest = time.time(), 0.0, 0.0
        while done < 1:
            before = time.time()
            _, soft_dice = trainer.advance(trainer.batches(stream, side_at(schedule, done)), done)
            slowest = max(time.time() - before, 0.9 * slowest)
            by_time = (time.time() - start) / max(stop - slowest - start, 1e-9)
            done = max(by_time, trainer.step / (self.job.steps or schedule.steps or 1))
            self._say("Training", dice=soft_dice)
        return trainer

    def _compare(
        self, examples: list[Example], old: list[list[Marks]], new: list[list[Marks]]
    ) -> list[HeldOutCase]:
        cases, groups = [], dict[object, int]()
        for index, (example, before, after) in enumerate(zip(examples, old, new, strict=False)):
            edited = [[one.edited for one in side if one.edited is not None] for side in (before, after)]
            whole = _change([one.whole for one in before], [one.whole for one in after])
            group = groups.setdefault(example.patient or index, len(groups))
            cases.append(
                HeldOutCase(
                    name=example.name,
                    group=group,
                    whole=whole,
                    edited=_change(*edited) if edited[0] else None,
                )
            )
            gap = np.zeros_like(before[0].picture[:, :6])
            Image.fromarray(np.hstack([before[0].picture, gap, after[0].picture])).save(
                picture_file(self.folder, index)
            )
        return cases

    def _drift(self, trained: list[Item], old: list[list[Marks]], new: list[list[Marks]]) -> dict[str, float]:
        if not self.is_ct:
            return dict.fromkeys(kept_outputs(self.spec, trained), 0)
        pairs = [
            pair for before, after in zip(old, new, strict=True) for pair in zip(before, after, strict=True)
        ]
        names = {name for before, _ in pairs for name in before.uncovered}
        return {
            name: 1
            - fmean(dice(a.uncovered[name], b.uncovered[name]) for a, b in pairs if name in a.uncovered)
            for name in sorted(names)
        }


def _frames_of(example: Example) -> list[Labelled]:
    frames = example.read()
    return frames[:: -(-len(frames) // _FRAMES_SCORED)]


def _change(old: list[float], new: list[float]) -> Change:
    return Change(old=fmean(old), new=fmean(new))


def _card_words(outcome: Outcome, parent: Model) -> dict[str, Any]:
    """Counts and means alone: no case's name goes into a model."""
    cases = f"{outcome.trained_cases} case{'s' * (outcome.trained_cases != 1)}"
    changes = {"Dice": outcome.whole, "Dice where edited": outcome.edited}
    return {
        "summary": f"{parent.name}, fine-tuned on {cases}. {outcome.headline}",
        "training": f"{outcome.steps} steps on {cases}, from {parent.name}: {parent.card.training}",
        "scoring": "Each score is the mean over cases that neither this model nor an ancestor trained on.",
        "scores": [
            Score(data=outcome.held_out, metric=metric + whose, value=value)
            for metric, change in changes.items()
            if change
            for whose, value in (("", change.new), (" of the parent", change.old))
        ],
    }
