"""The shipped CTN on real scans, which it never trained on, and on simulated ones.

    python benchmarks/ct_accuracy.py [PICTURE.png]

The MM-WHS label is the ascending aorta alone, so what lies above its top slice, or more than 6 mm behind its
back edge, is ignored. No real scan here has a coronary label. The picture shows what was found, from the
front and from above; it derives from the real data, so keep it out of the repository.
"""

import sys

import numpy as np
from common import data_folder
from PIL import Image

from napari_vesselseg import centreline, evaluate, load, load_mask, segment
from napari_vesselseg.simulate import simulate_ct


def ascending(found, truth):
    slices, rows, _ = truth.mask.nonzero()
    aorta = found.mask == 1
    aorta[slices.max() + 1 :] = aorta[:, rows.max() + 1 + round(6 / truth.geometry.spacing[1]) :] = False
    return aorta


def views(mask):
    shades = np.array([0, 90, 255], np.uint8)
    pictures = [Image.fromarray(shades[view]) for view in (mask.max(1)[::-1], mask.max(0))]
    return np.vstack([picture.resize((380, 300)) for picture in pictures])


if __name__ == "__main__":
    folder, pictures = data_folder() / "ct", []
    for path in sorted((folder / "mmwhs/images").iterdir()):
        found, truth = segment(load(path)), load_mask(folder / "mmwhs/labels" / path.name)
        dice, line = evaluate(ascending(found, truth), truth.mask)["mean"]["dice"], centreline(found)
        rooted = sum(branch.length for branch in line.branches if branch.piece in line.rooted)
        print(f"{found.name}: ascending aorta Dice {dice:.3f}", end="; ")
        print(f"{line.length:.0f} mm marked as coronary, {rooted:.0f} mm joined to the aorta")
        pictures.append(views(found.mask))
    found = segment(load(folder / "chest_cta_1.5mm.nii.gz"))
    scores = evaluate(found, folder / "chest_cta_1.5mm_aorta.nii.gz", labels="aorta")["mean"]
    print(f"chest_cta_1.5mm: aorta Dice {scores['dice_aorta']:.3f}")
    if sys.argv[1:]:
        Image.fromarray(np.hstack([*pictures, views(found.mask)])).save(sys.argv[1])
    scan, truth = simulate_ct()
    scores = evaluate(segment(scan), truth)["mean"]
    print(f"CT sample: aorta Dice {scores['dice_aorta']:.3f}, coronary {scores['dice_coronary']:.3f}")
