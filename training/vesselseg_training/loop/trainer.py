"""Steps of training, and validation."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import count
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.inference.worker.devices import Backend, on_backend
from vesselseg_training.loop.objective import objective
from vesselseg_training.loop.optimisers import make_optimisers
from vesselseg_training.loop.team import Team
from vesselseg_training.patches.patch import Patch
from vesselseg_training.patches.stream import Stream, start_helper
from vesselseg_training.recipe import Recipe


class Trainer:
    """Weights stay in float32, and passes run in the backend's precision."""

    def __init__(self, network: nn.Module, recipe: Recipe, team: Team, ndim: int) -> None:
        self.recipe, self.team, self.step = recipe, team, 0
        self.network = on_backend(network, Backend(team.backend.device, torch.float32), ndim)
        for layer in self.network.modules():
            if hasattr(layer, "fused_attn") and team.backend.device.type == "cpu":
                layer.fused_attn = False  # type: ignore[assignment]  # the fused backward pass is the slower here
        torch.backends.cudnn.benchmark = True
        self.optimisers = make_optimisers(self.network, recipe.optimiser, team.backend.dtype)
        self._shared = (
            DistributedDataParallel(self.network, find_unused_parameters=True) if team.size > 1 else None
        )

    def batches(self, stream: Stream, side: int | None, workers: int = 0) -> Iterator[Patch]:
        """This process's batches from the present step on, cut by `workers` further processes."""
        first = self.step * self.recipe.schedule.accumulate * self.team.size + self.team.rank
        places = ((number, side) for number in count(first, self.team.size))
        pinned = self.team.backend.device.type == "cuda"
        return iter(
            DataLoader(
                stream,
                None,
                sampler=places,
                num_workers=workers,
                pin_memory=pinned,
                worker_init_fn=start_helper,
            )
        )

    def advance(self, batches: Iterator[Patch], done: float) -> tuple[float, float]:
        """One step, when the run is `done`. Returns its loss and soft Dice, over all processes."""
        schedule, passes = self.recipe.schedule, self.recipe.schedule.accumulate
        torch.manual_seed(hash((self.recipe.seed, self.step, self.team.rank)) % 2**63)
        self.network.train().zero_grad()
        for layer in self.network.modules():
            if isinstance(layer, nn.BatchNorm2d | nn.BatchNorm3d):
                layer.train(done < schedule.freeze_norms_from)
        figures = torch.zeros(2, device=self.team.backend.device)
        for left in reversed(range(passes)):
            with self._shared.no_sync() if self._shared and left else nullcontext():
                loss, dice = self._pass(self._shared or self.network, next(batches))
                (loss / passes).backward()
            figures += torch.stack([loss.detach(), dice]) / passes
        mean_loss, mean_dice = self.team.mean(figures).tolist()
        if not figures.isfinite().all():
            raise VesselsegError(self.recipe.name, "the training diverged", "lower the learning rate")
        if self.recipe.optimiser.clip:
            nn.utils.clip_grad_norm_(self.network.parameters(), self.recipe.optimiser.clip)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["top"] * schedule.rate(self.step, done)
            optimiser.step()
        self.step += 1
        return mean_loss, mean_dice

    @torch.no_grad()
    def validate(self, batches: Iterable[Patch]) -> tuple[float, float]:
        self.network.eval()
        loss, dice = (
            torch.stack([torch.stack(self._pass(self.network, one)) for one in batches]).mean(0).tolist()
        )
        return loss, dice

    def _pass(self, network: nn.Module, batch: Patch) -> tuple[Tensor, Tensor]:
        device, dtype = self.team.backend.device, self.team.backend.dtype
        image, truth, known, names = (part.to(device, non_blocking=part.is_pinned()) for part in batch)
        batch = Patch(image, truth.float(), known.float(), names)
        with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            output: Any = network(batch.image)
        return objective(output, batch, self.recipe.loss)
