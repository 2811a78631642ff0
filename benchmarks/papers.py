"""The papers' ablations.

    python benchmarks/papers.py bavt [--full]   with and without the boundary loss: DCA1, 62/18, four splits
    python benchmarks/papers.py ctn [--full]    CTN against its U-Net alone, on simulated scans

`--full` takes the papers' recipes as they are, and needs a GPU. Without it, COMPACT is laid over them.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import data_folder
from ct_accuracy import simulated
from vesselseg_training.recipe import read_recipe
from vesselseg_training.run import Run

from napari_vesselseg import evaluate, load, segment
from napari_vesselseg.analysis.metrics import mean_scores

COMPACT = {
    "bavt": {
        "architecture": {
            "backbone": "vit_small_patch14_dinov2",
            "depth": 3,
            "size_px": 304,
            "detail_path": True,
        },
        "optimiser": {"learning_rate": 5e-3, "transformer_rate": 1.5e-4, "weight_decay": 0},
        "schedule": {"steps": 200, "batch": 4, "patch": 160, "held_out": 0, "keep": "last"},
    },
    "ctn": {
        "architecture": {"resize_to": None, "swin_window": 2, "least_tile": 64},
        "optimiser": {"learning_rate": 3e-3, "transformer_rate": 3e-4},
        "loss": {"lovasz": 0, "dice": 1},
        "schedule": {"steps": 300, "batch": 2, "patch": 64, "decay": "cosine", "freeze_norms_from": 0.7},
    },
}
METRICS = "sensitivity", "specificity", "f1", "accuracy", "auc", "iou"


def trained(name, changes, folder):
    run = Run(read_recipe(name, changes), folder / "data", folder / name, "auto", lambda *_: None)
    run.prepare()
    return run.train()


def label_of(image):
    return image.parents[1] / "labels" / f"{image.stem}.png"


def bavt(changes):
    images = sorted((data_folder() / "angiograms/dca1").glob("*/images/*"))
    splits = {"bavt-paper": [], "bavt-paper-no-boundary": []}
    for seed in range(4):
        order = [images[index] for index in np.random.default_rng(seed).permutation(len(images))]
        with TemporaryDirectory() as folder:
            for path in (path for image in order[:62] for path in (image, label_of(image))):
                (Path(folder) / "data" / path.parent.name).mkdir(parents=True, exist_ok=True)
                shutil.copy(path, Path(folder) / "data" / path.parent.name)
            for name, own in splits.items():
                model = trained(name, changes | {"seed": seed}, Path(folder))
                own.append(
                    mean_scores(
                        evaluate(segment(load(i), model=model), label_of(i))["mean"] for i in order[62:]
                    )
                )
    for name, own in splits.items():
        print(name, *(f"{key} {mean_scores(own)[key]:.4f}" for key in METRICS), sep=", ", end="; ")
        print("F1 by split", *(f"{scores['f1']:.3f}" for scores in own))


def ctn(changes):
    for name in ("ctn-paper", "ctn-paper-unet"):
        with TemporaryDirectory() as folder:
            model = trained(name, changes | {"data": [{"simulated": 12 if changes else 100}]}, Path(folder))
            means = np.mean([scores for *_, scores in simulated(model, 3)], 0)
        print(
            f"{name}: aorta Dice, coronary Dice, skeleton precision and recall {means.round(3)}", flush=True
        )


if __name__ == "__main__":
    network, *flags = sys.argv[1:]
    {"bavt": bavt, "ctn": ctn}[network]({} if "--full" in flags else COMPACT[network])
