"""How much of the true centreline error the top five places hold, against five drawn at random.

    python benchmarks/places.py [SPLIT ...]

The error is each mask's skeleton (scikit-image's) outside the other mask. A place holds the error within a
radius of it, given for a 512 px frame. Random places are drawn along the predicted skeleton, 50 times.
The ceiling is five places chosen, greedily, with the truth in hand.
"""

import sys

import numpy as np
from common import labelled
from scipy.spatial.distance import cdist
from skimage.morphology import skeletonize

from napari_vesselseg import segment
from napari_vesselseg.analysis.places import places_from_model
from napari_vesselseg.analysis.vessels import Vessels

RADII_PX = (12, 16, 24)


def held(found, truth, random):
    """For each radius: the error pixels in all, at the top five places, at random ones, and at the best."""
    ours, theirs = found.mask > 0, truth.mask > 0
    skeleton = skeletonize(ours)
    errors, line = np.argwhere((skeleton & ~theirs) | (skeletonize(theirs) & ~ours)), np.argwhere(skeleton)
    top = [place.position for place in places_from_model(Vessels.of(found), found.probability)[:5]]

    def near(places, radius):
        return cdist(np.reshape(places, (-1, 2)), errors) <= radius * len(ours) / 512

    rows = []
    for radius in RADII_PX:
        reaches, left = near(errors, radius), np.ones(len(errors))
        for _ in range(5):
            left[reaches[(reaches @ left).argmax()]] = 0
        chance = np.mean([near(random.choice(line, 5), radius).any(0).sum() for _ in range(50)])
        rows.append((len(errors), near(top, radius).any(0).sum(), chance, len(errors) - left.sum()))
    return rows


if __name__ == "__main__":
    for split in sys.argv[1:] or ["ica/val", "dca1/test"]:
        random = np.random.default_rng(0)
        sums = np.sum([held(segment(scan), truth, random) for scan, truth in labelled(split)], 0)
        for radius, (total, top, chance, best) in zip(RADII_PX, sums, strict=True):
            shares = f"top five {top / total:.1%}, random five {chance / total:.1%}"
            print(f"{split}, {radius} px: {shares}, ratio {top / chance:.2f}, ceiling {best / chance:.2f}")
