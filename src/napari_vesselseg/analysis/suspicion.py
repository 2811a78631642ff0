"""The chance that a centreline point is wrong, judged from the model's probabilities alone.

Two logistic regressions, fitted on ICA train by `benchmarks/fit_suspicion.py`. A line is suspect when the
model was unsure of it and of its surroundings, and when it belongs to a small piece.
"""

import numpy as np
from scipy import ndimage
from scipy.special import expit, logit

from napari_vesselseg.analysis.thinning import thin
from napari_vesselseg.analysis.uncertainty import above
from napari_vesselseg.analysis.vessels import Vessels
from napari_vesselseg.analysis.voxels import Voxels, nearest, neighbour_offsets
from napari_vesselseg.scan import Array

_INVENTED = (-0.11, -0.74, 0.31, -0.13, -0.29)
_MISSED = (-0.17, 0.54, -0.16, 0.09, 0.04)

_FAINT = 0.02
_RINGS_VOXELS = (4, 12)
_BULK_MM = 5


def evidence(points: Array, mask: Vessels, probability: Array) -> Array:
    """For each point: 1, the logit there and on two rings round it, and the nearest piece's log share."""
    offsets = neighbour_offsets(points.shape[1])
    offsets = offsets[offsets.any(1)]
    ring = offsets / np.linalg.norm(offsets, axis=1, keepdims=True) * mask.voxel
    if points.shape[1] == 2:
        ring *= max(mask.geometry.shape) / 512

    def logits(steps: Array) -> Array:
        values = probability[tuple(np.moveaxis(mask.indices_of(points[:, None] + steps), -1, 0))]
        mean: Array = logit(values.astype(float).clip(1e-4, 0.999)).mean(1)
        return mean

    line = mask.centreline
    sizes = np.bincount(line.pieces, line.radii ** (line.ndim - 1))
    shares = (
        (sizes / sizes.max())[line.pieces[nearest(line.points, points)[1]]]
        if len(sizes)
        else np.ones(len(points))
    )
    around = [logits(ring * radius) for radius in _RINGS_VOXELS]
    return np.column_stack([np.ones(len(points)), logits(0 * ring[:1]), *around, np.log(shares)])


def faint_lines(mask: Vessels, probability: Array) -> Voxels:
    """Lines that the model half saw, away from the mask's own edge."""
    faint = Voxels.of(above(probability, _FAINT), mask.geometry.spacing)
    lines = thin(_away_from_bulk(faint) if mask.geometry.ndim == 3 else faint)
    lines = lines[~mask.all.holds(lines)]
    return lines[nearest(mask.arteries.surface.points, lines.points)[0] > 1.5 * mask.voxel]


def _away_from_bulk(faint: Voxels) -> Voxels:
    """Without what lies in or next to a filled 5 mm cube: the aorta or a chamber, and no coronary."""
    cell = np.maximum(np.rint(_BULK_MM / faint.spacing), 3).astype(int)
    lattice = tuple(np.array(faint.shape) // cell + 1)
    cells = np.ravel_multi_index(tuple((faint.indices // cell).T), lattice)
    filled = np.bincount(cells, minlength=int(np.prod(lattice))).reshape(lattice) > 0.95 * cell.prod()
    return faint[~ndimage.maximum_filter(filled, 3).ravel()[cells]]


def chance_invented(mask: Vessels, probability: Array) -> Array:
    """For each point of the mask's centreline."""
    chance: Array = expit(evidence(mask.centreline.points, mask, probability) @ _INVENTED)
    return chance


def chance_missed(faint: Voxels, mask: Vessels, probability: Array) -> Array:
    chance: Array = expit(evidence(faint.points, mask, probability) @ _MISSED)
    return chance
