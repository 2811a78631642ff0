"""Each step but the model, on usual and on very large inputs; then memory over 200 cases in a window.

PYTHONPATH=tests xvfb-run -a python benchmarks/scale.py [steps] [memory]
"""

import os
import sys
import threading
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from common import benchmark_ct, timed
from PIL import Image

from napari_vesselseg import Geometry, evaluate, load, measure
from napari_vesselseg.export.job import Export
from napari_vesselseg.io.files import write_array
from napari_vesselseg.review.study import Study
from napari_vesselseg.simulate import simulate_angiogram


def cine(frames, zoom):
    scan, truth = simulate_angiogram()
    pixels, mask = (
        np.tile(one.repeat(zoom, 0).repeat(zoom, 1), (frames, 1, 1)) for one in (scan.pixels, truth.mask)
    )
    return pixels, mask, "cine", Geometry(pixels.shape[1:], (0.28 / zoom,) * 2, "simulated")


def volumes():
    scan, truth = benchmark_ct()
    yield scan.pixels, truth.mask, "volume", scan.geometry
    pixels, mask = (np.pad(one, ((0, 725), (0, 0), (0, 0)), "reflect") for one in (scan.pixels, truth.mask))
    yield pixels, mask, "volume", replace(scan.geometry, shape=pixels.shape)


def steps(folder, pixels, mask, kind, grid):
    path = folder / f"{len(pixels)}{kind}{'.nii' if kind == 'volume' else '.tif'}"
    write_array(path, pixels, kind, grid)
    seconds = {}
    seconds["load"], scan = timed(load, path)
    stored = Study.open([path]).entries[0].open(scan=scan)
    stored.document.replace_mask(mask)
    seconds["save"], _ = timed(stored.save)
    truth = stored.document.segmentation
    seconds["measure"], _ = timed(measure, truth)
    seconds["evaluate"], _ = timed(evaluate, truth, truth)
    study = Study.open([path])
    job = Export(study, study.entries, ["report", "csv", "nrrd", "vtp", *["stl"] * (kind == "volume")])
    seconds["export"], _ = timed(job.write, folder / f"out{path.stem}", lambda _: None, threading.Event())
    print(kind, pixels.shape, ", ".join(f"{name} {took:.1f} s" for name, took in seconds.items()), flush=True)


def studies(folder):
    """Every case has one name, as on discs, which is the slowest to tell apart."""
    Image.new("L", (64, 64)).save(first := folder / "first.png")
    for count in (2000, 20_000):
        for number in range(count):
            (disc := folder / str(count) / f"disc{number}").mkdir(parents=True)
            os.link(first, disc / "IM1.png")
        print(
            f"A study of {count} folders opens in {timed(Study.open, [folder / str(count)])[0]:.1f} s",
            flush=True,
        )


def memory(folder):
    from support.review import review
    from support.window import User

    (folder := folder / "row").mkdir()
    scan, truth = simulate_angiogram()
    for number in range(200):
        Image.fromarray(scan.pixels).save(folder / f"{number}.png", compress_level=0)
        review(folder / f"{number}.png", np.roll(truth.mask, number // 20))
    user, megabytes = User(), []
    user.open(folder)
    for _ in range(200):
        user.panel.measurer.choose(np.argwhere(user.document.mask)[100])
        user.panel.decide.approve.click()
        user.settle()
        megabytes.append(psutil.Process().memory_info().rss >> 20)
    print("MB after 20, 100 and 200 cases:", megabytes[19], megabytes[99], megabytes[199])
    user.close()


if __name__ == "__main__":
    parts = sys.argv[1:] or ["steps", "memory"]
    with TemporaryDirectory() as temporary:
        os.environ["VESSELSEG_HOME"] = str(Path(temporary, "home"))
        if "steps" in parts:
            for case in (cine(96, 1), cine(300, 2), *volumes()):
                steps(Path(temporary), *case)
            studies(Path(temporary))
        if "memory" in parts:
            memory(Path(temporary))
