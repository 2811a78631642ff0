"""Times in a real window, and the longest that the GUI thread is held during each step.

PYTHONPATH=tests xvfb-run -a -s "-screen 0 1500x1000x24" python benchmarks/window.py
"""

import gc
import os
import shutil
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import napari
import numpy as np
from common import benchmark_ct, data_folder, timed
from qtpy.QtCore import QEvent, QTimer
from qtpy.QtWidgets import QApplication


def panel_after_napari():
    viewer = napari.Viewer()
    QApplication.processEvents()
    seconds, _ = timed(
        lambda: (viewer.window.add_plugin_dock_widget("napari-vesselseg"), QApplication.processEvents())
    )
    print(f"panel after napari: {seconds:.2f} s")
    viewer.close()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # as an event loop would


@contextmanager
def step(name):
    beats, timer = [time.perf_counter()], QTimer()
    timer.timeout.connect(lambda: beats.append(time.perf_counter()))
    timer.start(5)
    yield
    QApplication.processEvents()
    beats.append(time.perf_counter())
    print(f"{name}: {beats[-1] - beats[0]:.2f} s, held for at most {np.diff(beats).max():.2f} s", flush=True)


def until_idle(user):
    user.wait(
        lambda: not (user.session.activity.task or user.panel.tools.is_busy or user.panel.stage.is_busy)
    )


def case(user, name, path):
    panel = user.panel
    with step(f"{name}, open"):
        user.session.open([path])
        until_idle(user)
    user.settle()
    user.wait(lambda: "Runs on" in panel.finding.about.text())
    with step(f"{name}, find vessels"):
        panel.finding.button.click()
        until_idle(user)
    user.settle()
    user.wait(lambda: user.session.autosave.case.is_saved and not user.session.ahead.is_working)
    with step(f"{name}, choose the measuring tool"):
        panel.tools.choose("vessel")
    user.settle()
    lumens = sorted(panel.measurer.measurement.lumens, key=lambda lumen: -lumen.length)
    for which, lumen in zip(("first", "second"), lumens, strict=False):
        with step(f"{name}, the {which} profile"):
            panel.tools.click(lumen.points[len(lumen.points) // 2] / user.document.scan.geometry.spacing)
            user.wait(lambda: not panel.measure.reformat.is_busy)
        user.settle()
    branch = panel.inspector.inspection.vessels.centreline.branches[-1]
    panel.tools.choose("remove")
    with step(f"{name}, remove a branch"):
        panel.tools.click(branch.points[len(branch.points) // 2] / user.document.scan.geometry.spacing)
        until_idle(user)
    with step(f"{name}, from then until saved"):
        user.wait(lambda: user.session.autosave.case.is_saved)
    user.settle()
    with step(f"{name}, next case (prepared)"):
        panel.case.next.click()
        until_idle(user)
    user.settle()


def main(folder):
    os.environ["VESSELSEG_HOME"] = str(folder / "home")
    panel_after_napari()
    from support.dicom import write_xray
    from support.window import User

    from napari_vesselseg.io.volumes import write_volume
    from napari_vesselseg.review.study import Study

    picture, scan = next((data_folder() / "angiograms/ica/val/images").iterdir()), benchmark_ct()[0]
    for name in ("frames", "dicom", "cines", "ct"):
        (folder / name).mkdir()
    run = write_xray(folder / "run.dcm", np.zeros((2, 64, 64), np.uint8))
    for number in range(2000):
        shutil.copy(picture, folder / "frames" / f"{number}.jpg")
        shutil.copy(run, folder / "dicom" / f"IM{number}")
    for number in range(2):
        shutil.copy(data_folder() / "files/coronary_cine_96_frames.dcm", folder / "cines" / f"{number}.dcm")
        write_volume(folder / "ct" / f"{number}.nii.gz", scan.pixels, scan.geometry)
    for entry in Study.open([folder / "frames"]).entries[2:]:
        stored = entry.open()
        stored.document.set_note("seen")
        stored.save()
        stored.shelf.release()

    user = User()
    gc.freeze()  # as `vesselseg view` does
    case(user, "2,000 reviewed pictures", folder / "frames")
    with step("2,000 DICOM runs, open"):
        user.session.open([folder / "dicom"])
        until_idle(user)
    case(user, "96-frame cine", folder / "cines")
    case(user, "benchmark CT", folder / "ct")
    with step("benchmark CT, to 3D"):
        user.press(user.panel.showing.in_3d)
    camera, turns = user.viewer.scene.camera, 30
    seconds, _ = timed(
        lambda: [
            (camera.update({"angles": (n, 20, 90)}), user.canvas().grabFramebuffer()) for n in range(turns)
        ]
    )
    print(f"benchmark CT, turning in 3D: {turns / seconds:.0f} frames a second")
    user.close()


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
