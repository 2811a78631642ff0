"""How unsure the model is. It says where to look, not what is wrong."""

import numpy as np

from napari_vesselseg.analysis.voxels import Voxels
from napari_vesselseg.scan import Array

LEVELS = {1: "Unsure: 15-85% likely vessel", 2: "Very unsure: 35-65% likely"}


def above(probability: Array, threshold: float) -> Array:
    """`probability > threshold`. Positive float16 values order as their bits do, which compare far faster."""
    result: Array = probability.astype(np.float16, copy=False).view(np.int16) > np.float16(threshold).view(
        np.int16
    )
    return result


def uncertain_voxels(
    probability: Array, spacing: Array, settled: Array | None = None
) -> tuple[Voxels, Array]:
    """The voxels that the model is unsure of and the reviewer has not `settled`, and their LEVELS."""
    voxels = Voxels.of(above(probability, 0.15) & ~above(probability, 0.85), spacing)
    if settled is not None:
        voxels = voxels[settled[voxels.at] == 0]
    return voxels, np.where(np.abs(probability[voxels.at].astype(np.float32) - 0.5) < 0.15, 2, 1).astype(
        np.uint8
    )


def doubt(probability: Array) -> float:
    """The share of the possible vessel that is unsure, from 0 to 1. With none at all it is 1."""
    possible, sure = (np.count_nonzero(above(probability, level)) for level in (0.15, 0.85))
    return 1 - sure / possible if possible else 1.0
