"""What goes wrong in daily use ends in a right result or a plain sentence, with no edit lost."""

import threading

import numpy as np
import psutil
import pytest
import tifffile
from qtpy.QtCore import Qt
from support.phantoms import FLAT
from support.review import review

from napari_vesselseg.export import masks
from napari_vesselseg.export.formats import FORMATS
from napari_vesselseg.inference.process import shared_process
from napari_vesselseg.review.study import Study


def test_layers_may_be_renamed_reordered_and_deleted_by_hand(user, open_phantom):
    phantom, layers = open_phantom(FLAT), user.viewer.layers
    user.press(user.panel.showing.centreline)
    user.key(Qt.Key.Key_M)
    user.click((100, 60))
    for number, layer in enumerate(layers):
        layer.name = f"mine {number}"
    layers.reverse()
    user.key(Qt.Key.Key_D)
    user.click(phantom.remove)
    layers.clear()
    user.key(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert np.array_equal(user.document.mask, phantom.mask.mask)
    assert np.array_equal(user.panel.stage.main.get("mask").data, phantom.mask.mask)
    assert user.panel.measurer.profile.diameters.max() > 9


@pytest.mark.parametrize("value", [np.nan, 7])
def test_a_blank_picture_under_an_awkward_path_goes_all_the_way(user, tmp_path, answer, value):
    (folder := tmp_path / "снимки 冠動脈").mkdir()
    tifffile.imwrite(folder / "é [1] #%.tif", np.full((64, 64), value, np.float32))
    user.open(folder / "é [1] #%.tif")
    user.press(user.panel.finding.button)
    assert "No vessel was found" in user.panel.case.notes.text()
    user.press(user.panel.decide.approve)
    user.wait(lambda: user.session.autosave.case.is_saved)
    assert Study.open([folder / "é [1] #%.tif"]).entries[0].status == "approved"
    exporter = user.panel.decide.exporter
    answer("folder_to_open", folder)
    user.press(user.panel.decide.export)
    for name in FORMATS.keys() - {"seg", "stl"}:
        exporter.boxes[name].setChecked(True)
    user.press(exporter.form.go_on)
    user.press(exporter.preview.go_on)
    assert user.session.activity.message.startswith("Exported 11 files")


def test_the_model_process_dies_in_mid_scan(user, answer):
    user.open_sample("cine")
    user.key(Qt.Key.Key_B)
    user.drag((100, 100), (140, 120))
    painted, activity = user.document.mask.copy(), user.session.activity
    answer("confirm", True)
    user.panel.finding.button.click()
    user.wait(lambda: activity.progress)
    psutil.Process(shared_process().pid).kill()
    user.settle()
    assert "the model process ended" in activity.message
    assert painted.any()
    assert np.array_equal(user.document.mask, painted)


@pytest.mark.parametrize("mishap", ["cancel", "open", "close"])
def test_an_export_is_interrupted(user, folder, tmp_path, answer, monkeypatch, mishap):
    for path in sorted(folder.glob("*.png")):
        review(path, np.eye(512, dtype=np.uint8) * 255)
    user.open(folder)
    exporter, begun, go_on = user.panel.decide.exporter, threading.Event(), threading.Event()
    monkeypatch.setattr(masks, "_write_grid", lambda *_: (begun.set(), go_on.wait()))
    answer("folder_to_open", tmp_path)
    exporter.ask()
    exporter.scope.setCurrentIndex(1)
    for name, box in exporter.boxes.items():
        box.setChecked(name == "png")
    exporter.form.accept()
    user.wait(begun.is_set)
    user.document.set_note("kept")
    actions = {"cancel": user.session.cancel, "open": lambda: user.session.open([folder / "c.png"])}
    actions.get(mishap, user.close)()
    go_on.set()
    user.pause(0.5) if mishap == "close" else user.settle()
    user.wait(lambda: Study.open([folder]).entries[0].record.note == "kept")
    assert [file.name for file in tmp_path.glob("vesselseg-export*/*")] == ["a_mask.png"]
    assert mishap != "open" or user.document.scan.name == "c"
