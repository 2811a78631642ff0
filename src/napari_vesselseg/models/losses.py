"""The losses of both papers, and clDice.

Arrays are (B, C, ...) in 2D or 3D, with a channel for each kind of vessel. `known` is 1 where the label
says whether a pixel is of that kind, and 0 where it does not; such pixels give no gradient.
"""

from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional

BoundaryForm = Literal["printed", "signed", "capped"]


def _space(array: Tensor) -> tuple[int, ...]:
    return tuple(range(2, array.ndim))


def _known_mean(per_channel: Tensor, known: Tensor) -> Tensor:
    """The mean of (B, C) values over the channels of which anything is known."""
    counted = known.amax(_space(known))
    return (per_channel * counted).sum() / counted.sum().clamp(min=1)


def binary_cross_entropy(logits: Tensor, truth: Tensor, known: Tensor) -> Tensor:
    """For channels that do not exclude each other, as BAVT's."""
    total = functional.binary_cross_entropy_with_logits(logits, truth, known, reduction="sum")
    return total / known.sum().clamp(min=1)


def cross_entropy(log_chance: Tensor, truth: Tensor, known: Tensor, weights: Tensor) -> Tensor:
    """For classes that exclude each other, as CTN's. `log_chance` and `weights` begin with the background.

    Where a class is not known, an unmarked voxel may be of that class or background.
    """
    marked = truth * weights[1:].view(-1, *[1] * (truth.ndim - 2))
    unmarked, log_rest = weights[0] * (1 - truth.sum(1)), log_chance[:, 0]
    if not known.all():
        log_rest = torch.logaddexp(log_rest, (log_chance[:, 1:] - 1e4 * known).logsumexp(1))
    total = (marked * log_chance[:, 1:]).sum() + (unmarked * log_rest).sum()
    return -total / (marked.sum() + unmarked.sum())


def dice(chance: Tensor, truth: Tensor, known: Tensor, smooth: float = 1) -> Tensor:
    chance, truth, space = chance * known, truth * known, _space(truth)
    overlap = (2 * (chance * truth).sum(space) + smooth) / (chance.sum(space) + truth.sum(space) + smooth)
    return _known_mean(1 - overlap, known)


def boundary(chance: Tensor, distance: Tensor, known: Tensor, form: BoundaryForm, cap: float = 8) -> Tensor:
    """The mean of probability times `distance`, which is in pixels and negative inside the vessel.

    "printed" takes the absolute value, as equation 6 of the BAVT paper does, and so penalises true vessel
    pixels too. "signed" is the loss of Kervadec et al. that the paper cites. "capped" limits its distance.
    """
    weight = (
        distance.abs() if form == "printed" else distance.clamp(-cap, cap) if form == "capped" else distance
    )
    return (chance * weight * known).sum() / known.sum().clamp(min=1)


def lovasz(chance: Tensor, truth: Tensor, known: Tensor) -> Tensor:
    """The Lovasz extension of 1 - IoU (Berman et al.), over the channels that are present."""
    losses = []
    for one, wanted, counted in zip(
        *(a.flatten(0, 1).flatten(1) for a in (chance, truth, known)), strict=True
    ):
        inside = (wanted > 0.5) * counted
        if inside.any():
            errors, order = ((inside - one).abs() * counted).sort(descending=True)
            hits = inside[order]
            jaccard = 1 - (hits.sum() - hits.cumsum(0)) / (hits.sum() + (1 - hits).cumsum(0))
            losses.append(errors @ jaccard.diff(prepend=jaccard.new_zeros(1)))
    return torch.stack(losses).mean() if losses else chance.sum() * 0


def cldice(chance: Tensor, truth: Tensor, known: Tensor, radius: int = 5, smooth: float = 1) -> Tensor:
    """1 - clDice (Shit et al.), on soft skeletons of vessels up to `radius` pixels."""
    from monai.losses.cldice import soft_skel  # MONAI takes seconds to import

    def share_inside(mask: Tensor, other: Tensor) -> Tensor:
        skeleton = soft_skel(mask, radius)
        share: Tensor = ((skeleton * other).sum(_space(mask)) + smooth) / (
            skeleton.sum(_space(mask)) + smooth
        )
        return share

    chance, truth = chance * known, truth * known
    precision, recall = share_inside(chance, truth), share_inside(truth, chance)
    return _known_mean(1 - 2 * precision * recall / (precision + recall), known)
