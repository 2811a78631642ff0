"""A recipe's optimiser over a network's parameters."""

from typing import Any

import torch
from torch import nn

from vesselseg_training.recipe import Optimiser

_TRANSFORMERS = ("encoder.", "swin.")
_NOT_HIDDEN = ("embed", "token", "bias_table", "vessel.", "segment.", "head.")
_LEAST_FAN_IN = 28  # more than the first convolution's


def _is_matrix(name: str, weight: nn.Parameter) -> bool:
    """Whether Muon suits it: the weights between hidden layers."""
    return (
        weight.ndim > 1
        and weight[0].numel() >= _LEAST_FAN_IN
        and not any(word in name for word in _NOT_HIDDEN)
    )


def make_optimisers(network: nn.Module, settings: Optimiser) -> list[torch.optim.Optimizer]:
    """With Muon, the weights that do not suit it go to AdamW. Each group's full rate is its `top`."""

    def groups(*, matrices: bool) -> list[dict[str, Any]]:
        chosen = [
            (name.startswith(_TRANSFORMERS), weight)
            for name, weight in network.named_parameters()
            if (settings.kind == "muon" and _is_matrix(name, weight)) == matrices
        ]
        rates = {False: settings.learning_rate, True: settings.transformer_rate or settings.learning_rate}
        parts = {kind: [weight for own, weight in chosen if own == kind] for kind in rates}
        return [{"params": weights, "top": rates[kind]} for kind, weights in parts.items() if weights]

    adam = torch.optim.Adam if settings.kind == "adam" else torch.optim.AdamW
    optimisers: list[torch.optim.Optimizer] = [
        adam(groups(matrices=False), weight_decay=settings.weight_decay, fused=True)
    ]
    if settings.kind == "muon":
        from timm.optim import Muon

        options = {"momentum": 0.9, "nesterov": True, "adjust_lr_fn": "match_rms_adamw"}
        optimisers.append(Muon(groups(matrices=True), weight_decay=settings.weight_decay, **options))
    return optimisers
