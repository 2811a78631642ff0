"""The batches of a run. Each follows from the seed and its place, so a resumed run sees the same ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import SimpleITK as sitk
import torch
from torch.utils.data import Dataset

from napari_vesselseg.scan import Array
from vesselseg_training.patches.patch import Patch, Source
from vesselseg_training.recipe import Schedule

_GOLDEN, _CYCLE = (5**0.5 - 1) / 2, 987


def stacked(patches: Sequence[Patch]) -> Patch:
    return Patch(*(torch.stack(parts) for parts in zip(*patches, strict=True)))


@dataclass(frozen=True)
class Stream(Dataset[Patch]):
    sources: Sequence[Source]
    shares: Sequence[float]
    batch: int
    seed: int

    def __getitem__(self, place: tuple[int, int | None]) -> Patch:
        """The batch of a number, with patches of a side."""
        number, side = place
        return stacked([self._patch(number * self.batch + row, side) for row in range(self.batch)])

    @cached_property
    def _turns(self) -> Array:
        bounds = np.cumsum(self.shares)[:-1] / np.sum(self.shares)
        return np.searchsorted(bounds, np.arange(_CYCLE) * _GOLDEN % 1, "right")

    def _patch(self, number: int, side: int | None) -> Patch:
        """Sources take turns evenly, and each goes through its cases in an order that is new each round."""
        cycles, place = divmod(number, _CYCLE)
        which = int(self._turns[place])
        is_its_turn, source = self._turns == which, self.sources[which]
        round_, turn = divmod(int(cycles * is_its_turn.sum() + is_its_turn[:place].sum()), len(source))
        index = np.random.default_rng([self.seed, 0, which, round_]).permutation(len(source))[turn]
        return source.cut(int(index), side, np.random.default_rng([self.seed, 1, number]))


def start_helper(_number: int) -> None:
    """Each process that cuts patches keeps to one thread. torch sees to its own."""
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)


def side_at(schedule: Schedule, done: float) -> int | None:
    return schedule.patch if done < schedule.late_from else schedule.late_patch


def fixed_patches(sources: Sequence[Source], side: int | None, most: int) -> Iterator[Patch]:
    """Batches of one, the same at every call, for validation."""
    for source in sources:
        for index in range(min(len(source), most)):
            yield stacked([source.cut(index, side, np.random.default_rng(index))])
