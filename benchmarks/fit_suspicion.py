"""Fit the coefficients in `analysis/suspicion.py` on ICA train. Run it when the shipped BAVT changes."""

import numpy as np
from common import labelled
from scipy.optimize import minimize
from scipy.spatial import KDTree
from scipy.special import expit
from skimage.morphology import skeletonize

from napari_vesselseg import segment
from napari_vesselseg.analysis.suspicion import evidence, faint_lines
from napari_vesselseg.analysis.vessels import Vessels


def examples(found, truth):
    """The evidence and the answer, for the mask's centreline and for the faint lines."""
    mask = Vessels.of(found)
    line, faint = mask.centreline.points, faint_lines(mask, found.probability).points
    invented = truth.mask[tuple(mask.indices_of(line).T)] == 0
    missed = KDTree(np.argwhere(skeletonize(truth.mask > 0) & (found.mask == 0))).query(faint)[0] <= 3
    return evidence(line, mask, found.probability), invented, evidence(faint, mask, found.probability), missed


def logistic(features, answers):
    def loss(weights):
        scores = features @ weights
        return np.mean(np.logaddexp(0, scores) - answers * scores), (
            expit(scores) - answers
        ) @ features / len(scores)

    return tuple(minimize(loss, np.zeros(features.shape[1]), jac=True).x.round(2).tolist())


if __name__ == "__main__":
    rows = [examples(segment(scan), truth) for scan, truth in list(labelled("ica/train"))[::7]]
    columns = [np.concatenate(column) for column in zip(*rows, strict=True)]
    print(f"_INVENTED = {logistic(*columns[:2])}\n_MISSED = {logistic(*columns[2:])}")
