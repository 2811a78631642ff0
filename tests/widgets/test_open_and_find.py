import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from napari.qt import QtViewer
from npe2 import PluginManifest
from PIL import Image
from qtpy.QtCore import QMimeData, QPointF, Qt, QUrl
from qtpy.QtGui import QDragEnterEvent, QDropEvent
from qtpy.QtWidgets import QApplication, QLabel
from support.dicom import write_ct, write_xray
from support.phantoms import ANISOTROPIC, Faulty
from support.volumes import dice, stored_as

from napari_vesselseg import load, load_mask
from napari_vesselseg.io.volumes import write_volume


def mask_layer(user):
    return user.panel.stage.main.get("mask")


def vessel_colour_on_screen(user):
    picture = user.viewer.screenshot(flash=False)[..., :3].astype(int)
    return (np.abs(picture - (0, 224, 176)).max(-1) < 12).sum()


def test_the_manifest_validates():
    manifest = PluginManifest.from_file(Path(__file__).parents[2] / "napari.yaml")
    manifest.validate_imports()
    parts = manifest.contributions
    assert all((parts.widgets, parts.readers, parts.writers, parts.sample_data))


def test_the_panel_imports_no_torch():
    code = "import sys, napari_vesselseg.widgets.panel; print({'torch', 'timm', 'monai'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(("sample", "least"), [("angiogram", 0.9), ("ct", 0.8)])
def test_from_sample_to_overlay(user, request, sample, least):
    assert any("Research use only" in label.text() for label in user.panel.findChildren(QLabel))
    assert not user.panel.finding.button.isEnabled()
    user.open_sample(sample)
    assert vessel_colour_on_screen(user) == 0
    user.press(user.panel.finding.button)
    assert dice(mask_layer(user).data, request.getfixturevalue(sample)[1]) > least
    assert vessel_colour_on_screen(user) > 20
    assert mask_layer(user).contour == 1
    user.pick(user.panel.showing.mask_style, "Fill")
    assert mask_layer(user).contour == 0
    assert len(user.viewer.layers) == 2


@pytest.mark.parametrize("name", ["files/coronary_cine_96_frames.dcm", "ct/mmwhs/images/1016.nii.gz"])
def test_from_real_file_to_overlay(user, data, tmp_path, answer, name):
    scan, path = load(data / name), tmp_path / Path(name).name
    if scan.kind == "cine":  # a part of each, to save time
        write_xray(path, scan.pixels[50:54])
    else:
        box = tuple(slice(side // 2 - 60, side // 2 + 60) for side in scan.shape)
        write_volume(path, scan.pixels[box], scan.geometry.crop(box))
    answer("file_to_open", path)
    user.press(user.panel.case.open_file)
    user.press(user.panel.finding.button)
    assert np.count_nonzero(mask_layer(user).data[user.viewer.dims.current_step[0]]) > 200


def test_a_dropped_cine_opens_filled_names_its_view_and_plays_at_its_rate(user, tmp_path, cine):
    angles = {"PositionerPrimaryAngle": -30, "PositionerSecondaryAngle": 20}
    mime = QMimeData()
    mime.setUrls(
        [QUrl.fromLocalFile(str(write_xray(tmp_path / "IM1", cine[0].pixels, FrameTime=400, **angles)))]
    )
    target, rest = (
        user.window.centralWidget().findChild(QtViewer),
        (Qt.DropAction.CopyAction, mime, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier),
    )
    for event in (QDragEnterEvent(QPointF(9, 9).toPoint(), *rest), QDropEvent(QPointF(9, 9), *rest)):
        QApplication.sendEvent(target, event)
    user.settle()
    first = user.session.frame
    assert first in (2, 3)
    assert (
        user.panel.case.summary.text()
        == f"IM1: X-ray, frame {first + 1} of 5, RAO 30, CRA 20, not calibrated"
    )
    seen = []
    user.session.frame_changed.connect(lambda: seen.append(user.session.frame))
    user.key(Qt.Key.Key_P)
    user.wait(lambda: len(seen) >= 3)
    assert seen[:3] == [(first + step) % 5 for step in (1, 2, 3)]


def test_cancel_leaves_the_case_as_it_was(user, tmp_path, cine):
    user.open(write_xray(tmp_path / "long.dcm", np.tile(cine[0].pixels, (40, 1, 1))))
    user.panel.finding.button.click()
    user.wait(lambda: user.session.activity.progress)
    user.press(user.panel.finding.cancel)
    assert user.panel.finding.message.text() == "Cancelled."
    assert not user.document.has_mask


def test_a_bad_file_is_explained_and_the_open_case_stays(user, tmp_path):
    user.open_sample("angiogram")
    (tmp_path / "<b>a.png").write_bytes(b"")
    user.open(tmp_path / "<b>a.png")
    assert "<b>a.png: the file is empty" in user.panel.finding.message.text()
    assert user.document.scan.name == "simulated angiogram"


def test_the_user_chooses_a_series_and_can_change_it(user, tmp_path):
    for number in (2, 3):
        write_ct(tmp_path / f"s{number}", np.full((number + 2, 16, 16), number), SeriesNumber=number)
    user.open(tmp_path)
    assert user.document is None
    assert "2 CT series" in user.panel.case.summary.text()
    for number in (3, 2):
        user.pick(user.panel.case.choices, f"{number}: ")
        assert user.document.scan.shape == (number + 2, 16, 16)


def test_both_ways_of_saving_write_on_the_sources_grid(user, tmp_path, answer):
    phantom = Faulty(ANISOTROPIC)
    for name, array in (("ct", phantom.scan.pixels), ("label", phantom.mask.mask)):
        write_volume(tmp_path / f"{name}.nrrd", *stored_as(array, ANISOTROPIC, (1, 2, 0), (-1, 1, -1)))
    user.viewer.open(tmp_path / "ct.nrrd", plugin="napari-vesselseg")
    user.settle()
    answer("file_to_open", tmp_path / "label.nrrd")
    user.press(user.panel.decide.load)
    assert np.array_equal(mask_layer(user).data, phantom.mask.mask)  # shown upright
    answer("file_to_save", tmp_path / "panel.nii.gz")
    user.press(user.panel.decide.save_as)
    mask_layer(user).save(str(tmp_path / "menu.nii.gz"), plugin="napari-vesselseg")
    wanted = load_mask(tmp_path / "label.nrrd")
    for saved in map(load_mask, (tmp_path / "panel.nii.gz", tmp_path / "menu.nii.gz")):
        assert np.array_equal(saved.mask, wanted.mask)
        assert saved.geometry.voxel_to_world == pytest.approx(wanted.geometry.voxel_to_world, abs=1e-4)
    answer("file_to_save", tmp_path / "ct.nrrd")
    user.press(user.panel.decide.save_as)
    assert "source file" in user.panel.finding.message.text()


def test_the_reader_gives_labels_for_a_mask(user, tmp_path, angiogram):
    Image.fromarray(angiogram[1].mask).save(tmp_path / "a.png")
    (layer,) = user.viewer.open(tmp_path / "a.png", plugin="napari-vesselseg")
    assert layer.__class__.__name__ == "Labels"
    assert np.array_equal(layer.data, angiogram[1].mask)
