"""What the benchmarks share: the real data, the benchmark CT, and a timer."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

import napari_vesselseg as vesselseg
from napari_vesselseg.simulate import simulate_ct


def data_folder():
    if not (folder := os.environ.get("VESSELSEG_TEST_DATA")):
        sys.exit("Set VESSELSEG_TEST_DATA to the folder of real scans; see docs/development.md.")
    return Path(folder)


def command(*arguments):
    """What `vesselseg` prints."""
    return subprocess.check_output(
        [sys.executable, "-m", "napari_vesselseg", *arguments], stderr=subprocess.DEVNULL
    )


def labelled(split, most=None):
    """(scan, true mask) for each angiogram of a split such as "ica/val"."""
    folder = data_folder() / "angiograms" / split
    for path in sorted((folder / "images").iterdir())[:most]:
        yield vesselseg.load(path), vesselseg.load_mask(folder / "labels" / f"{path.stem}.png")


def asoca_pairs():
    folder = data_folder() / "ct" / "asoca_masks"
    for path in sorted((folder / "reference").iterdir()):
        yield vesselseg.load_mask(folder / "prediction" / f"{path.stem}.nii.gz"), vesselseg.load_mask(path)


def benchmark_ct():
    """A simulated heart and its mask on a usual coronary grid: 512 x 512 x 275 at 0.375 x 0.375 x 0.56 mm."""
    scan, truth = simulate_ct(1, (0.56, 0.375, 0.375))
    spare = np.subtract((275, 512, 512), scan.shape)
    margins, grid = (
        np.column_stack([spare // 2, spare - spare // 2]),
        replace(scan.geometry, shape=(275, 512, 512)),
    )
    scan = replace(scan, pixels=np.pad(scan.pixels, margins, constant_values=-820), geometry=grid)
    return scan, replace(truth, mask=np.pad(truth.mask, margins), geometry=grid)


def timed(work, *arguments, repeats=1):
    """The median seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work(*arguments)
        seconds.append(time.perf_counter() - start)
    return median(seconds), result
