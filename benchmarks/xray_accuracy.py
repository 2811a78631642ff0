"""BAVT on real angiograms, through `vesselseg segment` and `vesselseg evaluate`, and under harder conditions.

python benchmarks/xray_accuracy.py [MODEL]
"""

import json
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import command, data_folder, labelled
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from napari_vesselseg import Geometry, evaluate, load, load_mask, segment
from napari_vesselseg.simulate.angiogram import GRID, PIXEL_MM, background, expose
from napari_vesselseg.simulate.shapes import curve, narrowed


def scores_on(split, target, model):
    """Each image's Dice, and for segments the share of all labelled pixels that have the right name."""
    folder = data_folder() / "angiograms" / split
    with TemporaryDirectory() as masks:
        command("segment", folder / "images", "-o", masks, "--target", target, "--model", model)
        cases = json.loads(command("evaluate", masks, folder / "labels", "--json"))["cases"]
        pairs = [
            (load_mask(file).mask, load_mask(folder / "labels" / file.name).mask)
            for file in Path(masks).iterdir()
        ]
    right, found, labelled = np.sum(
        [
            (((ours == truth) & (truth > 0)).sum(), ((ours > 0) & (truth > 0)).sum(), (truth > 0).sum())
            for ours, truth in pairs
        ],
        0,
    )
    return [scores["dice"] for scores in cases.values()], right / labelled, right / found


def with_text(pixels):
    picture = Image.fromarray(pixels)
    for corner in ((12, 8), (330, 8), (12, 450)):
        ImageDraw.Draw(picture).text(corner, "LAO 32 CRA 18\n80 kV  15 f/s", 255, ImageFont.load_default(18))
    return np.array(picture)


def conditions(pixels, truth):
    noise = np.random.default_rng(0).normal(0, 0.25 * pixels.std(), pixels.shape)
    shown = np.hypot(*(np.indices(pixels.shape) - 256)) < 270
    yield "as it is", pixels, truth
    for side in (256, 1024):
        yield (
            f"{side} px",
            *(np.array(Image.fromarray(a).resize((side, side), how)) for a, how in ((pixels, 3), (truth, 0))),
        )
    yield "noise", pixels + noise, truth
    yield "half the local contrast", (pixels + ndimage.gaussian_filter(pixels.astype(float), 20)) / 2, truth
    yield "black shutter", pixels * shown, truth * shown
    yield "black border", np.pad(pixels, 64), np.pad(truth, 64)
    yield "burnt-in text", with_text(pixels), truth


def under_conditions(model):
    dice = {}
    for scan, truth in list(labelled("ica/val"))[::5]:
        for name, pixels, mask in conditions(scan.pixels, truth.mask):
            found = segment(replace(scan, pixels=pixels, geometry=Geometry(pixels.shape)), model=model)
            dice.setdefault(name, []).append(evaluate(found.mask, mask)["mean"]["dice"])
    print("Every fifth ICA val image:", ", ".join(f"{name} {np.mean(own):.3f}" for name, own in dice.items()))


def stenoses(model):
    """The mask's least width, across the true axis and averaged over 3 px of it, against the true one."""
    scan = load(next((data_folder() / "angiograms/ica/val/images").iterdir()))
    for percent in (30, 50, 65, 80):
        errors = []
        for seed in range(10):
            random = np.random.default_rng(seed)
            way = np.array([(25, 25), (50, 55), (80, 75), (120, 115)]) + random.normal(0, 7, (4, 2))
            tube = narrowed(curve(way, [random.uniform(1.5, 2.2), 1.2], PIXEL_MM), 0.45, percent, 12)
            pixels, _ = expose(random, [tube], background(random))
            mask = segment(replace(scan, pixels=pixels, geometry=GRID), model=model).mask > 0
            rows = int(0.45 * len(tube)) + np.arange(-12, 13)
            forward = tube[rows + 1, :2] - tube[rows - 1, :2]
            across = forward[:, ::-1] * (1, -1) / np.linalg.norm(forward, axis=1, keepdims=True)
            points = tube[rows, None, :2] / PIXEL_MM + np.arange(-14, 14, 0.1)[:, None] * across[:, None]
            widths = 0.1 * mask[*np.rint(points).astype(int).T].sum(0)
            errors.append(
                np.convolve(widths, np.ones(3) / 3, "valid").min() - 2 * tube[rows, 2].min() / PIXEL_MM
            )
        print(
            f"{percent}% stenoses: off by {np.mean(errors):+.2f} px, and {np.abs(errors).max():.2f} at most"
        )


def before_contrast(model):
    shares = (segment(load(data_folder() / "files/coronary_cine_96_frames.dcm"), model=model).mask > 0).mean(
        (1, 2)
    )
    print(f"A real run: {shares[:5].mean():.2%} of frames 1-5 is marked, {shares.max():.2%} of the fullest")


if __name__ == "__main__":
    (model,) = sys.argv[1:] or ["bavt"]
    dice, named, named_of_found = scores_on("arcade/val", "segments", model)  # the major vessels' mask, named
    print(f"ARCADE val: Dice {np.mean(dice):.4f}; named {named:.3f}, or {named_of_found:.3f} of those found")
    print(f"ICA val: Dice {np.mean(scores_on('ica/val', 'tree', model)[0]):.4f}")
    halves = [np.mean(scores_on(f"dca1/{half}", "tree", model)[0]) for half in ("train", "test")]
    print(f"DCA1: Dice {np.mean(halves):.4f}; test half {halves[1]:.4f}", flush=True)
    stenoses(model)
    under_conditions(model)
    before_contrast(model)
