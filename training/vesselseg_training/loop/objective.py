"""A recipe's loss terms, applied to either network's output."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from napari_vesselseg.models import losses
from napari_vesselseg.scan import Array
from vesselseg_training.patches.patch import NO_NAME, Patch
from vesselseg_training.recipe import Loss

# Pixels or voxels added to both sides of Dice, so that a few false ones in an empty patch are no disaster.
_SMOOTH = {2: 50, 3: 300}


def objective(
    output: Tensor | tuple[Tensor, Tensor | None], batch: Patch, weights: Loss
) -> tuple[Tensor, Tensor]:
    """The weighted sum, and the soft Dice for the curves."""
    truth, known = batch.truth, batch.known
    if isinstance(output, tuple):
        logits, names = output[0].float().contiguous(), output[1]
        chance, entropy = logits.sigmoid(), losses.binary_cross_entropy(logits, truth, known)
    else:
        log_chance, names = (
            output.to(torch.float32, memory_format=torch.contiguous_format).log_softmax(1),
            None,
        )
        chance = log_chance[:, 1:].exp()
        entropy = losses.cross_entropy(log_chance, truth, known, truth.new_tensor(weights.class_weights))
    dice = losses.dice(chance, truth, known, _SMOOTH[truth.ndim - 2])
    total = weights.cross_entropy * entropy + weights.dice * dice
    if weights.lovasz:
        total = total + weights.lovasz * losses.lovasz(chance, truth, known)
    if weights.cldice:
        total = total + weights.cldice * losses.cldice(chance, truth, known)
    if weights.boundary:
        term = losses.boundary(
            chance, _distances(batch), known, weights.boundary_form, weights.boundary_cap_px
        )
        total = total + weights.boundary * term
    if names is not None:
        named = batch.names != NO_NAME
        wrong = torch.nn.functional.cross_entropy(
            names.movedim(1, -1)[named].float(), batch.names[named], reduction="sum"
        )
        total = total + weights.names * wrong / named.sum().clamp(min=1)
    return total, 1 - dice.detach()


def signed_distance(inside: Array) -> Array:
    """In pixels from the edge between inside and outside, and negative inside. Without an edge, zero."""
    if inside.all() or not inside.any():
        return np.zeros(inside.shape, np.float32)
    depth, height = ndimage.distance_transform_edt(inside), ndimage.distance_transform_edt(~inside)
    return np.asarray(np.where(inside, 0.5 - depth, height - 0.5), np.float32)


def _distances(batch: Patch) -> Tensor:
    masks = (batch.truth * batch.known > 0.5).flatten(0, 1).cpu().numpy()
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        distances = torch.from_numpy(np.stack(list(pool.map(signed_distance, masks))))
    return distances.to(batch.truth.device).view_as(batch.truth)
