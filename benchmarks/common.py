"""What the benchmarks share: the real data, the shipped model's results on it, and a timer."""

import os
import sys
import time
from pathlib import Path
from statistics import median

import napari_vesselseg as vesselseg


def data_folder():
    if not (folder := os.environ.get("VESSELSEG_TEST_DATA")):
        sys.exit("Set VESSELSEG_TEST_DATA to the folder of real scans; see docs/development.md.")
    return Path(folder)


def labelled(split, most=None):
    """(scan, true mask) for each angiogram of a split such as "ica/val"."""
    folder = data_folder() / "angiograms" / split
    for path in sorted((folder / "images").iterdir())[:most]:
        yield vesselseg.load(path), vesselseg.load_mask(folder / "labels" / f"{path.stem}.png")


def asoca_pairs():
    folder = data_folder() / "ct" / "asoca_masks"
    for path in sorted((folder / "reference").iterdir()):
        yield vesselseg.load_mask(folder / "prediction" / f"{path.stem}.nii.gz"), vesselseg.load_mask(path)


def timed(work, *arguments, repeats=1):
    """The median seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work(*arguments)
        seconds.append(time.perf_counter() - start)
    return median(seconds), result
