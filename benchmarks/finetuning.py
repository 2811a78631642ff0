"""`vesselseg finetune` on real data, scored on cases that it was never given.

python benchmarks/finetuning.py xray IMAGES [MINUTES]   the first IMAGES of DCA1 train, scored on DCA1 test
python benchmarks/finetuning.py ct [MINUTES]            three MM-WHS scans, scored on the fourth
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import command, data_folder, labelled, timed
from ct_accuracy import ascending_dice, chest, simulated

from napari_vesselseg import evaluate, load, load_mask, segment


def tuned(source, count, folder, *options):
    for part in ("images", "labels"):
        (folder / part).mkdir()
        for path in sorted((source / part).iterdir())[:count]:
            shutil.copy(path, folder / part)
    seconds, said = timed(command, "finetune", folder, "-o", folder / "new.safetensors", *options)
    print(f"{said.decode()}{seconds:.0f} s in all", flush=True)
    return folder / "new.safetensors"


def xray(folder, count, options):
    new = tuned(data_folder() / "angiograms/dca1/train", count, folder, *options)
    for model in ("bavt", new):
        dice = [
            evaluate(segment(scan, model=model), truth)["mean"]["dice"]
            for scan, truth in labelled("dca1/test")
        ]
        print(f"{Path(model).stem}: DCA1 test Dice {np.mean(dice):.4f}")
    same = [
        np.array_equal(*(segment(scan, model=model, target="segments").mask for model in ("bavt", new)))
        for scan, _ in labelled("arcade/val", 10)
    ]
    print(f"The named major vessels are identical on {sum(same)} of {len(same)} ARCADE val images")


def ct(folder, options):
    source = data_folder() / "ct/mmwhs"
    new, fourth = tuned(source, 3, folder, "--labels", "aorta", *options), max((source / "images").iterdir())
    for model in ("ctn", new):
        aorta = ascending_dice(segment(load(fourth), model=model), load_mask(source / "labels" / fourth.name))
        coronary = np.mean([scores[1] for *_, scores in simulated(model, 3)])
        print(
            f"{Path(model).stem}: ascending aorta {aorta:.3f}, simulated coronaries {coronary:.3f}", end=", "
        )
        print(f"chest aorta {chest(model)[2]:.3f}", flush=True)


if __name__ == "__main__":
    kind, *rest = sys.argv[1:]
    count = int(rest.pop(0)) if kind == "xray" else None
    options = ["--minutes", *rest] if rest else []
    with TemporaryDirectory() as folder:
        xray(Path(folder), count, options) if count else ct(Path(folder), options)
