"""A run's state in one safetensors file, from which it goes on exactly."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from napari_vesselseg.atomic import replacing
from napari_vesselseg.errors import VesselsegError, reading
from vesselseg_training.loop.trainer import Trainer

FORMAT_VERSION = 1
_KEY = "vesselseg_checkpoint"


def save_checkpoint(path: Path, trainer: Trainer, identity: str, extras: dict[str, Any]) -> None:
    """`identity` stands for the recipe and the data, and `extras` comes back on loading."""
    tensors = {f"network/{name}": value for name, value in trainer.network.state_dict().items()}
    plain: dict[str, Any] = {}
    for number, optimiser in enumerate(trainer.optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            for name, value in state.items():
                (tensors if isinstance(value, torch.Tensor) else plain)[f"{number}/{index}/{name}"] = value
    about = {"format_version": FORMAT_VERSION, "identity": identity, "step": trainer.step}
    metadata = {_KEY: json.dumps(about | {"plain": plain, "extras": extras})}
    with replacing(path) as draft:
        save_file({name: value.contiguous().cpu() for name, value in tensors.items()}, draft, metadata)


def load_checkpoint(path: Path, trainer: Trainer, identity: str) -> dict[str, Any]:
    with reading(path), safe_open(path, "pt") as file:
        about = json.loads(file.metadata()[_KEY])
        if (about["format_version"], about["identity"]) != (FORMAT_VERSION, identity):
            cause = "it holds a run of another recipe, release or data set"
            raise VesselsegError(path.parent, cause, "choose another folder, or delete this one")
        saved = load_file(path) | about["plain"]
        trainer.network.load_state_dict(
            {
                key.removeprefix("network/"): value
                for key, value in saved.items()
                if key.startswith("network/")
            }
        )
        for number, optimiser in enumerate(trainer.optimisers):
            weights = [weight for group in optimiser.param_groups for weight in group["params"]]
            states: dict[int, dict[str, Any]] = {}
            for key, value in saved.items():
                if key.startswith(f"{number}/"):
                    _, index, name = key.split("/")
                    states.setdefault(int(index), {})[name] = _laid_out_like(weights[int(index)], value)
            optimiser.load_state_dict(optimiser.state_dict() | {"state": states})
    trainer.step = about["step"]
    extras: dict[str, Any] = about["extras"]
    return extras


def _laid_out_like(weight: torch.Tensor, value: Any) -> Any:
    """Fused optimisers walk a weight and its moments in memory order, so the two must share theirs."""
    is_moment = isinstance(value, torch.Tensor) and value.shape == weight.shape
    return torch.empty_like(weight).copy_(value) if is_moment else value
