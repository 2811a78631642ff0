import errno
import os
import shutil

import numpy as np
import pytest
import tifffile
from PIL import Image
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from support.dicom import write_xray
from support.window import User

from napari_vesselseg.review.study import Study

CTRL = Qt.KeyboardModifier.ControlModifier


def on_disk(folder, index=0):
    return Study.open([folder]).entries[index].open().document


def paint(user, row=20):
    if user.panel.tools.tool != "brush":
        user.key(Qt.Key.Key_B)
    user.drag((row, 20), (row, 60))


@pytest.fixture
def disk(monkeypatch):
    """`disk.append("full")` makes every later save fail as on a full disk."""
    state, fsync = [], os.fsync

    def maybe(descriptor):
        if state:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    monkeypatch.setattr("os.fsync", maybe)
    return state


def test_working_down_a_folder_and_coming_back(user, folder, answer):
    before, panel = {path: path.read_bytes() for path in folder.iterdir()}, user.panel
    answer("folder_to_open", folder)
    user.press(panel.case.open_folder)
    assert panel.case.title.text() == "Case 1 of 3"
    user.key(Qt.Key.Key_F)
    paint(user)
    user.wait(lambda: user.session.ahead.is_ready(user.session.neighbour(1)))
    user.key(Qt.Key.Key_A)
    assert panel.case.title.text() == "Case 2 of 3"
    assert user.document.mask.any()  # segmented ahead
    second = user.document.mask.copy()
    user.key(Qt.Key.Key_Z, CTRL)
    user.key(Qt.Key.Key_Z, CTRL | Qt.KeyboardModifier.ShiftModifier)
    assert np.array_equal(user.document.mask, second)

    user.key(Qt.Key.Key_T)
    QTest.keyClicks(panel.decide.note, "a bad frame")
    QTest.keyClick(panel.decide.note, Qt.Key.Key_Return)
    user.key(Qt.Key.Key_R)
    user.wait(lambda: not user.session.ahead.is_working)

    study = Study.open([folder])
    assert [entry.status for entry in study.entries] == ["approved", "rejected", "predicted"]
    assert study.resume().name == "c"
    decision = study.entries[0].record.decision
    assert (decision.model, decision.covers.extent, decision.reviewer) == (
        "bavt",
        "tree",
        panel.decide.reviewer.text(),
    )
    assert on_disk(folder).mask[20, 40]
    assert all(path.read_bytes() == content for path, content in before.items())

    QTest.keyClicks(panel.worklist.search, "bad")
    assert [entry.name for entry in user.session.order] == ["b"]
    panel.worklist.search.clear()
    user.pick(panel.worklist.status, "Approved")
    QTest.mouseClick(
        panel.worklist.list.viewport(),
        Qt.MouseButton.LeftButton,
        pos=panel.worklist.list.visualRect(panel.worklist.list.model().index(0)).center(),
    )
    user.settle()
    assert panel.decide.state.text().startswith("Approved by")
    paint(user, 40)
    user.wait(lambda: user.session.entry.status == "in progress")


def test_a_click_just_before_approve_is_part_of_what_is_approved(user, folder):
    user.open(folder)
    paint(user)
    user.key(Qt.Key.Key_D)
    first = user.document
    user.panel.tools.click(np.array([20, 40]))
    user.panel.decide.approve.click()
    user.settle()
    assert not first.mask.any()
    assert Study.open([folder]).entries[0].status == "approved"


def test_naparis_undo_cannot_reach_the_next_case_nor_its_layers_keep_the_last_grid(user, folder):
    write_xray(
        folder / "b.dcm", np.full((64, 80), 900, np.uint16), PixelSpacing=[2, 3], ImagerPixelSpacing=[4, 6]
    )
    user.open(folder)
    user.panel.stage.main.get("mask").paint((20, 20), 255)
    user.press(user.panel.showing.centreline)
    user.press(user.panel.case.next)
    assert [tuple(layer.scale) for layer in user.viewer.layers] == [(2, 3)] * 3
    assert user.panel.stage.main.get("scan").contrast_limits == [900, 901]
    for step in ("undo", "redo"):
        getattr(user.panel.stage.main.get("mask"), step)()
    user.pause(0.5)
    assert not user.document.edited


def test_a_cines_approval_names_its_frames(user, tmp_path, cine):
    tifffile.imwrite(tmp_path / "run.ome.tif", cine[0].pixels, metadata={"axes": "TYX"})
    user.open(tmp_path / "run.ome.tif")
    for frame in (1, 4):
        user.viewer.dims.set_current_step(0, frame)
        if frame == 1:
            paint(user)
    user.press(user.panel.decide.approve)
    assert user.document.decision.covers.frames == (1, 4)


def test_segmenting_all_and_bringing_in_labels(user, folder, tmp_path, answer, angiogram):
    (tmp_path / "labels").mkdir()
    Image.fromarray(angiogram[1].mask).save(tmp_path / "labels" / "a_gt.png")
    user.open(folder)
    user.press(user.panel.worklist.find_all)
    assert [entry.status for entry in user.session.order] == ["predicted"] * 3
    assert user.document.prediction
    user.press(user.panel.worklist.doubtful_first)
    doubts = [entry.doubt for entry in user.session.order]
    assert doubts == sorted(doubts, reverse=True)
    answer("folder_to_open", tmp_path / "labels")
    user.press(user.panel.worklist.bring_in)
    assert np.array_equal(user.document.mask, angiogram[1].mask)


def test_a_failed_save_is_loud_holds_the_user_and_heals(user, folder, answer, disk):
    user.open(folder)
    disk.append("full")
    paint(user)
    user.wait(lambda: user.panel.decide.state.text().startswith("NOT SAVED"))
    assert "no space left" in user.panel.decide.state.text()
    asked = answer("confirm", False)
    user.press(user.panel.case.next)
    user.window.close()
    assert len(asked) == 2
    assert user.window.isVisible()
    assert user.document.mask[20, 40]
    disk.clear()
    user.wait(lambda: user.panel.decide.state.text().startswith("Saved"))
    assert on_disk(folder).mask[20, 40]


@pytest.mark.parametrize("what", ["window", "dock"])
def test_closing_saves_the_last_stroke(qtbot, folder, what):
    user = User()
    user.open(folder)
    user.panel.stage.main.get("mask").paint((20, 20), 255)
    if what == "dock":
        user.viewer.window.remove_dock_widget("all")
        assert len(user.viewer.layers) == 0
    user.close()
    assert on_disk(folder).mask[20, 20]


def test_a_second_window_cannot_overwrite_the_first(user, folder, tmp_path, answer, angiogram):
    user.open(folder / "a.png")
    paint(user)
    second = User()
    second.open(folder / "a.png")
    paint(second, 40)
    assert "another window" in second.panel.finding.message.text()
    assert not second.panel.stage.main.get("mask").data[40, 40]
    Image.fromarray(angiogram[1].mask).save(tmp_path / "mask.png")
    answer("file_to_open", tmp_path / "mask.png")
    second.press(second.panel.decide.load)
    assert "another window" in second.panel.finding.message.text()
    second.close()
    assert on_disk(folder).mask[[20, 40], 40].tolist() == [255, 0]


def test_a_missing_source_is_listed_and_explained(user, folder, tmp_path):
    user.open(folder)
    paint(user)
    user.wait(lambda: user.session.autosave.case.is_saved)
    shutil.move(folder / "a.png", tmp_path)
    user.open(folder)
    assert "source is missing" in user.panel.finding.message.text()
    shutil.move(tmp_path / "a.png", folder)
    user.open(folder)
    assert user.document.mask[20, 40]
