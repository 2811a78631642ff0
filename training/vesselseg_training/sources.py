"""A recipe's data sets, prepared once and then streamed."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from torch.utils.data import DataLoader

from napari_vesselseg.atomic import replacing
from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.models.card import BavtSpec, CtnSpec
from napari_vesselseg.simulate import random_angiogram
from vesselseg_training.data.cache import Cache, Item, Teacher
from vesselseg_training.data.examples import Example, Labelled
from vesselseg_training.data.intake import Intake
from vesselseg_training.data.layouts import Wanted, find_examples
from vesselseg_training.patches.frames import Frames
from vesselseg_training.patches.hearts import Hearts, cache_heart
from vesselseg_training.patches.patch import Source
from vesselseg_training.patches.volumes import Volumes
from vesselseg_training.recipe import Augment, Data, Recipe

FIRST_TRAINING_SEED = 1000
"""Simulated scans of lower seeds are never trained on."""

Say = Callable[[str, float], None]
"""What is being done, and the share of it that is."""


def source_of(
    cache: Cache, items: list[Item], spec: BavtSpec | CtnSpec, augment: Augment, *, simulated: bool = False
) -> Source:
    if isinstance(spec, BavtSpec):
        return Frames(cache, items, spec, augment)
    return Hearts(cache, items, spec, augment) if simulated else Volumes(cache, items, spec, augment)


def simulate_items(
    cache: Cache, count: int, spec: BavtSpec | CtnSpec, say: Say, workers: int = 0
) -> list[Item]:
    items: list[Item] = []
    simulate: Any = partial(_simulate, cache, spec)
    numbers: Any = range(count)
    for item in DataLoader(numbers, None, num_workers=workers, collate_fn=simulate):
        items.append(item)
        say("Simulating", len(items) / count)
    return items


def _simulate(cache: Cache, spec: BavtSpec | CtnSpec, number: int) -> Item:
    key, seed = f"simulated-{number}", FIRST_TRAINING_SEED + number
    if isinstance(spec, BavtSpec):
        scan, truth = random_angiogram(seed)
        cache.add(key, Labelled(scan, truth.mask, ("tree",), ""), spec, None)
    else:
        cache_heart(cache, key, seed)
    return Item(key, ("tree",), "", held_out=False)


@dataclass
class Prepared:
    """The items of each of a recipe's data sets."""

    recipe: Recipe
    spec: BavtSpec | CtnSpec
    cache: Cache
    sets: list[list[Item]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def gather(
        self, root: Path, seen: frozenset[str], teacher: Teacher | None, say: Say, workers: int = 0
    ) -> None:
        """Check and cache each data set that the cache lacks. Missing files are refused first."""
        found = [self._find(data, root) for data in self.recipe.data]
        for data, examples in zip(self.recipe.data, found, strict=True):
            key = self._key(data, root, examples)
            index = self.cache.folder / f"{key}.json"
            if not index.is_file():
                if data.simulated:
                    items = simulate_items(self.cache, data.simulated, self.spec, say, workers)
                else:
                    intake = Intake(self.cache, key, self.spec, self.recipe.schedule.held_out, seen, teacher)
                    intake.take(examples, partial(_reading, say, len(examples)))
                    items, self.notes = list(intake.items), self.notes + intake.notes
                with replacing(index) as draft:
                    draft.write_text(json.dumps([asdict(item) for item in items]), "utf-8")
            rows = json.loads(index.read_text("utf-8"))
            self.sets.append([Item(**row | {"covers": tuple(row["covers"])}) for row in rows])
            if all(item.held_out for item in self.sets[-1]):
                raise VesselsegError(
                    root / (data.path or ""), "no case is left to train on", "add cases, or lower held_out"
                )

    def sources(self, *, held_out: bool) -> list[Source]:
        return [
            source_of(
                self.cache,
                [item for item in items if item.held_out == held_out],
                self.spec,
                Augment() if held_out else data.augment or self.recipe.augment,
                simulated=bool(data.simulated),
            )
            for data, items in zip(self.recipe.data, self.sets, strict=True)
        ]

    @property
    def trained(self) -> list[Item]:
        return [item for items in self.sets for item in items if not item.held_out]

    def _find(self, data: Data, root: Path) -> list[Example]:
        if data.path is None:
            return []
        is_ct = isinstance(self.spec, CtnSpec)
        if not is_ct and data.target not in self.spec.outputs:
            raise VesselsegError(data.path, f"the network has no output {data.target}", "mend the recipe")
        wanted = Wanted(is_ct, data.target, data.labels, root / data.patients if data.patients else None)
        return find_examples(root / data.path, wanted)

    def _key(self, data: Data, root: Path, examples: list[Example]) -> str:
        """Changes with the files and with all that decides what is cached of them."""
        files = sorted(path for path in (root / data.path).rglob("*") if path.is_file()) if data.path else []
        outside = [path for path in files if self.cache.folder.parent.resolve() not in path.resolve().parents]
        stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in outside]
        settings = (
            data.model_dump(exclude={"share", "augment"}),
            self.spec,
            self.recipe.start,
            self.recipe.schedule.held_out,
        )
        patients = [example.patient for example in examples]
        return hashlib.sha256(repr((stamps, settings, patients)).encode()).hexdigest()[:12]


def _reading(say: Say, total: int, count: int) -> None:
    say("Reading the cases", count / total)
