"""Mean Dice per image of the shipped BAVT, through `vesselseg segment` and `vesselseg evaluate`."""

import json
import subprocess
import sys
from tempfile import TemporaryDirectory

import numpy as np
from common import data_folder

SETS = {
    "ARCADE val, major": ("major", ["arcade/val"]),
    "ICA val": ("tree", ["ica/val"]),
    "DCA1, all 80": ("tree", ["dca1/train", "dca1/test"]),
}


def vesselseg(*arguments):
    return subprocess.check_output(
        [sys.executable, "-m", "napari_vesselseg", *arguments], stderr=subprocess.DEVNULL
    )


def dice_of_each(split, target):
    folder = data_folder() / "angiograms" / split
    with TemporaryDirectory() as masks:
        vesselseg("segment", folder / "images", "-o", masks, "--target", target)
        cases = json.loads(vesselseg("evaluate", masks, folder / "labels", "--json"))["cases"]
    return [scores["dice"] for scores in cases.values()]


if __name__ == "__main__":
    for name, (target, splits) in SETS.items():
        dice = [value for split in splits for value in dice_of_each(split, target)]
        print(f"{name}: Dice {np.mean(dice):.4f} on {len(dice)} images", flush=True)
