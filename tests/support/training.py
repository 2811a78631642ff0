"""Small data sets and networks, which train in seconds."""

import numpy as np
from PIL import Image
from vesselseg_training.recipe import read_recipe
from vesselseg_training.run import Run

from napari_vesselseg.io.files import write_array
from napari_vesselseg.scan import Geometry
from napari_vesselseg.scan.geometry import AXIAL
from support.phantoms import mask_of, scan_of, tube

SMALL = Geometry((64, 64))
CUBE = Geometry.placed((40, 48, 48), (1, 0.8, 0.8), (0, 0, 0), AXIAL, "test")

TINY_BAVT = {
    "network": "bavt",
    "backbone": "test_vit",
    "depth": 1,
    "detail_path": True,
    "decoder_widths": (8, 8, 8, 8),
    "outputs": ("tree", "major", "segments"),
    "size_px": 64,
}
TINY_CTN = {
    "network": "ctn",
    "unet_widths": (4, 4, 4, 4, 4),
    "swin_width": 6,
    "swin_depths": (1, 1, 1, 1),
    "swin_heads": (1, 1, 1, 1),
    "swin_window": 2,
    "least_tile": 64,
    "spacing_mm": 2,
}


def frame(seed):
    """The pixels and the mask of one vessel that lies anywhere."""
    random = np.random.default_rng(seed)
    ends = (random.uniform(4, 60), 2), (random.uniform(4, 60), 62)
    vessel = tube(random.uniform(2, 3.5), *(end[:: 1 - 2 * (seed % 2)] for end in ends))
    return scan_of(SMALL, vessel, seed=seed).pixels, mask_of(SMALL, vessel).mask


def volume(seed):
    """The voxels and the mask of an aorta and one artery."""
    aorta, artery = tube(7, (0, 12, 12), (40, 12, 12)), tube(2, (10 + seed, 12, 16), (25, 32, 34))
    return scan_of(CUBE, aorta, artery, seed=seed).pixels, mask_of(CUBE, artery, aorta=aorta).mask


def save(path, array, grid=CUBE):
    path.parent.mkdir(parents=True, exist_ok=True)
    if array.ndim == 2:
        Image.fromarray(array).save(path)
    else:
        write_array(path, array, "volume", grid)


def frames_in(folder, seeds, labels_of=lambda seed: seed):
    for seed in seeds:
        save(folder / "images" / f"case{seed}.png", frame(seed)[0])
        save(folder / "labels" / f"case{seed}.png", frame(labels_of(seed))[1])
    return folder


def tiny(base="bavt-paper", **tables):
    changes = {"start": "random", "architecture": TINY_BAVT, "optimiser": {"learning_rate": 0.01}}
    schedule = {"steps": 8, "batch": 2, "held_out": 0, "keep": "last"} | tables.pop("schedule", {})
    return read_recipe(base, changes | tables | {"schedule": schedule})


def run_here(recipe, root, folder):
    run = Run(recipe, root, folder, "cpu", lambda *_: None)
    run.prepare()
    return run.train()
