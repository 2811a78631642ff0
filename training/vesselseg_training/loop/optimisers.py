"""A recipe's optimiser over a network's parameters."""

from typing import Any

import torch
from torch import Tensor, nn

from vesselseg_training.recipe import Optimiser

_TRANSFORMERS = ("encoder.", "swin.")
_NOT_HIDDEN = ("embed", "token", "bias_table", "vessel.", "segment.", "head.")
_MOMENTUM = 0.9
_LEAST_FAN_IN = 28  # more than the first convolution's


def _is_matrix(name: str, weight: nn.Parameter) -> bool:
    """Whether Muon suits it: the weights between hidden layers."""
    return (
        weight.ndim > 1
        and weight[0].numel() >= _LEAST_FAN_IN
        and not any(word in name for word in _NOT_HIDDEN)
    )


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, made nearly orthogonal by Newton-Schulz steps in `precision` (Jordan et al.), and
    scaled to the size of AdamW's updates. timm's and torch's always take those steps in bfloat16, which
    costs a minute on a processor without it."""

    def __init__(self, groups: list[dict[str, Any]], weight_decay: float, precision: torch.dtype) -> None:
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay})
        self.precision = precision

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                momentum = self.state[weight].setdefault("momentum_buffer", torch.zeros_like(weight))
                update = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM).flatten(1)
                direction = _orthogonal(update.to(self.precision)).reshape(weight.shape)
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.add_(direction, alpha=-0.2 * group["lr"] * max(update.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix


def make_optimisers(
    network: nn.Module, settings: Optimiser, precision: torch.dtype
) -> list[torch.optim.Optimizer]:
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
        optimisers.append(Muon(groups(matrices=True), settings.weight_decay, precision))
    return optimisers
