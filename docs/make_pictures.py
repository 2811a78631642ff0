"""Makes the manual's pictures from the simulated samples, by real clicks in a real window.

PYTHONPATH=tests xvfb-run -a -s "-screen 0 1500x1000x24" python docs/make_pictures.py
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from support.window import User

from napari_vesselseg import save_mask
from napari_vesselseg.simulate import SAMPLES

PICTURES = Path(__file__).parent / "pictures"


def shoot(user, name):
    """The canvas and the panel, without napari's own controls on the left."""
    path = PICTURES / f"{name}.png"
    user.screenshot(path)
    with Image.open(path) as whole:
        part = whole.convert("RGB").crop(
            (user.window.centralWidget().x(), 22, whole.width, whole.height - 24)
        )
    path.unlink()
    part.save(path.with_suffix(".webp"), quality=82)


def open_and_find(user, folder, sample):
    scan, truth = SAMPLES[sample]()
    (reference,) = save_mask(folder / f"{sample}_truth.nii.gz", truth, scan)
    user.open_sample(sample)
    user.press(user.panel.finding.button)
    return reference


def main(folder):
    os.environ["VESSELSEG_HOME"] = str(folder)
    (folder / "reviewer.txt").write_text("reviewer")
    PICTURES.mkdir(exist_ok=True)
    user = User()
    for dock in user.window.findChildren(type(user.panel.parent())):
        if dock.windowTitle() in ("layer controls", "layer list"):
            dock.hide()
    show = user.panel.showing

    reference = open_and_find(user, folder, "angiogram")
    shoot(user, "outline")
    user.press(show.centreline)
    shoot(user, "centreline")
    user.press(show.centreline)
    user.panel.measure.go_to(0)
    user.settle()
    user.panel.stage.fit()
    shoot(user, "measure")
    user.panel.measurer.choose()
    user.pick(show.overlay, "Uncertainty")
    user.press(user.panel.check.next)
    shoot(user, "uncertainty")
    show.load_reference(reference)
    user.settle()
    user.press(user.panel.check.next)
    shoot(user, "errors")

    user.pick(show.overlay, "No overlay")
    reference = open_and_find(user, folder, "ct")
    user.panel.stage.link_views_at((99, 110, 105))
    shoot(user, "ct")
    user.panel.tools.choose("vessel")
    user.panel.tools.click(np.array([114, 74, 144]))
    user.settle()
    shoot(user, "ct-measure")
    user.panel.measurer.choose()
    user.press(show.in_3d)
    shoot(user, "ct-3d")
    show.load_reference(reference)
    user.settle()
    shoot(user, "ct-3d-errors")
    user.close()


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
