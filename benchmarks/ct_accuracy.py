"""CTN on real scans, which it never trained on, and on simulated ones that it has not seen.

    python benchmarks/ct_accuracy.py [--model MODEL] [--picture FILE.png] [--simulated COUNT]

The MM-WHS label is the ascending aorta alone, so what lies above its top slice, or more than 6 mm behind its
back edge, is ignored. No real scan here has a coronary label. The picture shows what was found, from the
front and from above; it derives from the real data, so keep it out of the repository.
"""

import argparse
from dataclasses import replace

import numpy as np
from common import data_folder
from PIL import Image
from vesselseg_training.data.coverage import beyond_aorta

from napari_vesselseg import centreline, evaluate, load, load_mask, segment
from napari_vesselseg.simulate import random_ct
from napari_vesselseg.simulate.ct import Protocol


def dice(ours, theirs):
    return 2 * (ours & theirs).sum() / (ours.sum() + theirs.sum())


def ascending_dice(found, truth):
    aorta = truth.mask > 0
    return dice((found.mask == 1) & (aorta | ~beyond_aorta(aorta, truth.geometry)), aorta)


def chest(model):
    scan = load(data_folder() / "ct/chest_cta_1.5mm.nii.gz")
    found, reference = segment(scan, model=model), data_folder() / "ct/chest_cta_1.5mm_aorta.nii.gz"
    return scan, found, evaluate(found, reference, labels="aorta")["mean"]["dice_aorta"]


def simulated(model, count):
    """Each scan with its mask, and its aorta Dice and coronary Dice, skeleton precision and recall."""
    for seed in range(10, 10 + count):
        scan, truth = random_ct(seed, replace(Protocol.drawn(np.random.default_rng(seed)), floored=False))
        found = segment(scan, model=model)
        arteries = evaluate(*(replace(one, mask=(one.mask == 2) * np.uint8(2)) for one in (found, truth)))[
            "mean"
        ]
        keys = "dice", "skeleton_precision", "skeleton_recall"
        yield scan, found, [dice(found.mask == 1, truth.mask == 1), *map(arteries.get, keys)]


def agreement(scan, found, model):
    """Dice, for the aorta and the coronaries, with the mask of the same scan floored at 0 HU."""
    floored = segment(replace(scan, pixels=scan.pixels.clip(0)), model=model)
    return np.array([dice(found.mask == value, floored.mask == value) for value in (1, 2)])


def views(mask):
    shades = np.array([0, 90, 255], np.uint8)
    pictures = [Image.fromarray(shades[view]) for view in (mask.max(1)[::-1], mask.max(0))]
    return np.vstack([picture.resize((380, 340)) for picture in pictures])


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--model", default="ctn")
    parser.add_argument("--picture")
    parser.add_argument("--simulated", type=int, default=6)
    options, folder, pictures = parser.parse_args(), data_folder() / "ct/mmwhs", []
    for path in sorted((folder / "images").iterdir()):
        found, truth = segment(load(path), model=options.model), load_mask(folder / "labels" / path.name)
        line = centreline(found)
        roots = sorted(line.rooted, key=lambda piece: -line.piece_lengths[piece])[:2]
        roots.sort(key=lambda piece: line.nodes[line.roots[piece]][2])
        trees = " and ".join(f"{line.piece_lengths[piece]:.0f}" for piece in roots)
        print(f"{found.name}: ascending aorta Dice {ascending_dice(found, truth):.3f}", end="; ")
        print(f"trees at the aorta, right first, {trees} mm, of {line.length:.0f} mm marked", flush=True)
        pictures.append(views(found.mask))
    scan, found, score = chest(options.model)
    floored = agreement(scan, found, options.model).round(3)
    print(f"chest_cta_1.5mm: aorta Dice {score:.3f}; against itself floored {floored}")
    if options.picture:
        Image.fromarray(np.hstack([*pictures, views(found.mask)])).save(options.picture)
    rows = [
        [*scores, *agreement(scan, found, options.model)]
        for scan, found, scores in simulated(options.model, options.simulated)
    ]
    names = (
        "aorta Dice",
        "coronary Dice",
        "skeleton precision",
        "recall",
        "floored: aorta",
        "floored: coronary",
    )
    for name, column in zip(names, np.transpose(rows), strict=False):
        print(f"Simulated, {name}: {column.mean():.3f} ({column.min():.3f} to {column.max():.3f})")
