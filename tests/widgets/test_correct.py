import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from support.phantoms import ANISOTROPIC, FLAT
from support.volumes import dice

from napari_vesselseg import evaluate
from napari_vesselseg.review.document import DRAWN

CTRL = Qt.KeyboardModifier.ControlModifier


def layer(user, role):
    return user.panel.stage.main.get(role)


@pytest.mark.parametrize("grid", [FLAT, ANISOTROPIC], ids=["frame", "ct"])
def test_three_corrections_in_seven_actions_and_three_undos(user, open_phantom, grid):
    phantom, buttons = open_phantom(grid), user.panel.correct.buttons
    user.press(buttons["add"])
    for index in (*phantom.join, phantom.add[0]):
        user.click(index)
    user.click(phantom.add[1], pane=grid.ndim - 2)  # in CT, on the coronal view
    user.press(buttons["remove"])
    user.click(phantom.remove)
    assert user.actions == 7
    artery = phantom.truth.mask.max()
    scores = evaluate(user.document.mask == artery, phantom.truth.mask == artery)["mean"]
    assert scores["cldice"] > 0.98
    assert scores["dice"] > 0.93

    corrected = user.document.mask.copy()
    user.viewer.layers.selection.active = layer(user, "scan")
    user.pick(user.panel.showing.mask_style, "No mask")
    for _ in range(3):
        user.key(Qt.Key.Key_Z, CTRL)
    assert np.array_equal(layer(user, "mask").data, phantom.mask.mask)
    for _ in range(3):
        user.press(user.panel.correct.redo)
    assert np.array_equal(layer(user, "mask").data, corrected)


def test_the_path_is_previewed_before_it_is_applied(user, open_phantom):
    phantom = open_phantom(FLAT)
    user.key(Qt.Key.Key_V)
    user.click(phantom.join[0])
    user.hover(phantom.join[1] + 3)
    user.hover(phantom.join[1])
    user.wait(lambda: layer(user, "preview").data[100, 142])
    assert not user.document.mask[100, 142]
    user.key(Qt.Key.Key_Escape)
    assert not layer(user, "preview").visible
    assert np.array_equal(user.document.mask, phantom.mask.mask)


def test_a_path_with_no_contrast_needs_the_users_word_and_is_stored_as_drawn(user, open_phantom):
    phantom, correct = open_phantom(FLAT), user.panel.correct
    user.press(correct.buttons["add"])
    user.click((100, 40))
    user.click((30, 40))
    assert "No contrast" in correct.hint.text()
    assert np.array_equal(user.document.mask, phantom.mask.mask)
    user.press(correct.keep)
    assert (
        1
        <= np.count_nonzero(user.document.marks[60] == DRAWN)
        == np.count_nonzero(user.document.mask[60, :100])
        <= 3
    )


def test_brush_and_erase_strokes_are_one_step_each_and_do_not_pan(user, open_phantom):
    phantom, correct = open_phantom(FLAT), user.panel.correct
    centre = user.viewer.scene.camera.center
    user.press(correct.buttons["brush"])
    user.drag((30, 30), (30, 60), (30, 90))
    assert np.count_nonzero(user.document.mask[:60, 60]) == pytest.approx(6, abs=1)
    assert user.document.mask[30, 30:90].all()
    user.press(correct.buttons["erase"])
    user.drag((85, 50), (115, 50))
    assert not user.document.mask[85:115, 50].any()
    assert user.viewer.scene.camera.center == centre
    user.press(correct.undo)
    user.press(correct.undo)
    assert np.array_equal(user.document.mask, phantom.mask.mask)


def test_wider_narrower_and_name(user, open_phantom):
    phantom, correct = open_phantom(FLAT), user.panel.correct
    width = np.count_nonzero(phantom.mask.mask[:, 60])
    for tool, change in (("wider", 2), ("narrower", 0)):
        user.press(correct.buttons[tool])
        user.click((100, 60))
        assert np.count_nonzero(user.document.mask[:, 60]) == width + change
    user.press(correct.buttons["name"])
    user.pick(correct.names, "Segment 9a")
    user.click(phantom.remove)
    assert (user.document.mask[tuple(phantom.remove)], user.document.mask[100, 60]) == (10, 255)


def test_what_naparis_own_tools_do_is_kept_even_when_the_layer_is_deleted(user, open_phantom):
    open_phantom(FLAT)
    mask = layer(user, "mask")
    mask.paint((20, 20), 255)
    user.wait(lambda: user.document.mask[20, 20])
    mask.undo()
    user.wait(lambda: not user.document.mask[20, 20])
    mask.paint((20, 90), 255)
    user.viewer.layers.remove(mask)
    user.wait(lambda: user.document.mask[20, 90])
    assert layer(user, "mask").data[20, 90] == 255


def test_the_slider_and_a_second_run_respect_edits(user, answer):
    user.open_sample("angiogram")
    panel = user.panel
    user.press(panel.finding.button)
    found = user.document.mask.copy()
    user.press(panel.correct.buttons["erase"])
    user.drag((90, 130), (130, 130))
    edited = user.document.mask.copy()
    assert dice(edited, found) < 1
    QTest.keyClick(panel.correct.sensitivity, Qt.Key.Key_End)
    assert np.count_nonzero(user.document.mask) > 1.05 * np.count_nonzero(edited)
    assert np.array_equal(user.document.mask[90:130, 126:135], edited[90:130, 126:135])
    user.press(panel.correct.undo)
    assert panel.correct.sensitivity.value() == 10

    user.pick(panel.showing.overlay, "Errors")
    assert np.array_equal(layer(user, "errors").data > 0, edited != found)
    asked = answer("confirm", False)
    user.press(panel.finding.button)
    assert asked
    assert np.array_equal(user.document.mask, edited)
    answer("confirm", True)
    user.press(panel.finding.button)
    assert np.array_equal(user.document.mask, found)
    user.press(panel.correct.undo)
    assert np.array_equal(user.document.mask, edited)
