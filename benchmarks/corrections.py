"""How well the correction tools do on real angiograms.

python benchmarks/corrections.py [RESTORE_SPLIT REVIEW_SPLIT]
"""

import sys
import warnings

import numpy as np
from common import labelled
from scipy import ndimage
from scipy.spatial import KDTree

from napari_vesselseg import Geometry, Segmentation, add_vessel, centreline, evaluate, remove_branch, segment
from napari_vesselseg.editing.api import NoContrastWarning
from napari_vesselseg.scan.tubes import distance_along

CUT_PX, CLICKS = 60, 10


def restore(scan, truth, random):
    """Cut 60 px from each branch that is long enough, and click on its two ends.

    Yields the Dice of what was added against what was cut, and whether the tool warned of no contrast.
    """
    line, pixels = centreline(truth), np.argwhere(truth.mask)
    owners = KDTree(line.points).query(pixels)[1]
    for index, branch in enumerate(line.branches):
        if branch.length < CUT_PX + 20:
            continue
        along = distance_along(branch.points) - random.uniform(10, branch.length - CUT_PX - 10)
        rows = np.flatnonzero(line.owners == index)[(along >= 0) & (along <= CUT_PX)]
        cut = np.zeros(truth.mask.shape, bool)
        cut[tuple(pixels[np.isin(owners, rows)].T)] = True
        broken = truth.mask * ~cut
        with warnings.catch_warnings(record=True, action="always") as warned:
            added = add_vessel(scan, broken, *line.points[rows[[0, -1]]].round()) > broken
        yield 2 * (added & cut).sum() / (added.sum() + cut.sum()), bool(warned)


def largest_errors(mask, truth):
    """The clicks for each stretch of centreline that lies outside the other mask, longest first.

    A missed stretch takes a click at each end. An invented one takes one, if most of its branch is invented.
    """
    errors = []
    for own, other, missed in ((truth, mask, True), (mask, truth, False)):
        for branch in centreline(Segmentation(own, "frame", Geometry(own.shape))).branches:
            points = branch.points.round().astype(int)
            runs, _ = ndimage.label(other[tuple(points.T)] == 0)
            for (run,) in ndimage.find_objects(runs):
                if missed:
                    errors.append(
                        (
                            run.stop - run.start,
                            points[[max(run.start - 2, 0), min(run.stop + 1, len(points) - 1)]],
                        )
                    )
                elif run.stop - run.start > 0.6 * len(points):
                    errors.append((run.stop - run.start, points[[(run.start + run.stop) // 2]]))
    return [clicks for length, clicks in sorted(errors, key=lambda error: -error[0]) if length > 3]


def review(scan, truth):
    """The scores before and after ten clicks. The reviewer never undoes, nor tries one place twice."""
    found = segment(scan)
    mask, left, tried = found.mask, CLICKS, np.full((1, 2), -99)
    while fresh := [
        c
        for c in largest_errors(mask, truth.mask)
        if len(c) <= left and np.abs(tried - c.mean(0)).max(1).min() > 3
    ]:
        clicks = fresh[0]
        current = Segmentation(mask, "frame", scan.geometry, probability=found.probability)
        with warnings.catch_warnings(action="ignore", category=NoContrastWarning):
            mask = (add_vessel if len(clicks) == 2 else remove_branch)(scan, current, *clicks)
        left, tried = left - len(clicks), np.vstack([tried, clicks.mean(0)])
    return [evaluate(one, truth)["mean"][key] for one in (found.mask, mask) for key in ("cldice", "dice")]


if __name__ == "__main__":
    restore_split, review_split = sys.argv[1:] or ("ica/val", "dca1/test")
    random = np.random.default_rng(0)
    dice, warned = np.transpose(
        [row for case in labelled(restore_split, 100) for row in restore(*case, random)]
    )
    print(f"{restore_split}: {len(dice)} stretches, mean Dice {dice.mean():.3f}", end=", ")
    print(f"median {np.median(dice):.3f}; {warned.mean():.1%} warned of no contrast")
    cl_before, dice_before, cl_after, dice_after = np.mean(
        [review(*case) for case in labelled(review_split)], 0
    )
    removed = (cl_after - cl_before) / (1 - cl_before)
    print(f"{review_split}: clDice {cl_before:.3f} to {cl_after:.3f} ({removed:.1%} of the error)", end=", ")
    print(f"Dice {dice_before:.3f} to {dice_after:.3f}")
