from itertools import combinations

import numpy as np
import pytest
import tifffile
from napari.utils.color import ColorArray
from pyqtgraph.functions import ndarray_from_qimage
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from skimage.color import deltaE_cie76, rgb2lab
from support.phantoms import ANISOTROPIC, FLAT, mask_of, scan_of, tube
from support.volumes import stored_as

from napari_vesselseg import load_mask
from napari_vesselseg.analysis.boundary import Error
from napari_vesselseg.io.volumes import write_volume
from napari_vesselseg.widgets.view import palette

# Machado, Oliveira and Fernandes (2009), at full severity, in linear RGB.
EYES = {
    "typical": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def layer(user, role, pane=0):
    return user.panel.stage.panes[pane].get(role)


@pytest.mark.parametrize("eye", EYES)
def test_error_colours_stay_apart(eye):
    seen = (ColorArray(list(palette.ERRORS.values()))[:, :3] ** 2.2 @ np.transpose(EYES[eye])).clip(0, 1) ** (
        1 / 2.2
    )
    assert min(deltaE_cie76(a, b) for a, b in combinations(rgb2lab(np.array(seen)), 2)) > 20


@pytest.mark.parametrize("grid", [FLAT, ANISOTROPIC], ids=["frame", "ct"])
def test_errors_and_places_against_a_file_follow_each_edit(user, open_phantom, answer, tmp_path, grid):
    phantom, panel = open_phantom(grid), user.panel
    user.pick(panel.showing.overlay, "Errors")
    write_volume(tmp_path / "truth.nii.gz", phantom.truth.mask, grid)
    answer("file_to_open", tmp_path / "truth.nii.gz")
    user.pick(panel.showing.reference, "mask file")
    assert layer(user, "errors").data[tuple(phantom.remove)] == Error.INVENTED
    assert layer(user, "errors").data[tuple(phantom.add[1])] == Error.MISSED
    assert f"over&nbsp;{2 if grid is FLAT else 1}&nbsp;{grid.unit}" in panel.showing.legend.text()
    assert panel.showing.scores.text().startswith("Dice 0.")
    stops = sum(gap.kind == "stop" for gap in panel.measurer.measurement.gaps)
    assert panel.check.title.text() == f"{3 + stops} places to check"

    places = panel.inspector.inspection.places
    user.key(Qt.Key.Key_N)
    assert user.viewer.scene.camera.center[-2:] == pytest.approx((places[0].position * grid.spacing)[-2:])
    row = panel.check.list.visualItemRect(panel.check.list.item(2))
    QTest.mouseClick(panel.check.list.viewport(), Qt.MouseButton.LeftButton, pos=row.center())
    assert user.viewer.dims.current_step == places[2].position

    panel.stage.fit()
    user.press(panel.correct.buttons["remove"])
    user.click(phantom.remove)
    assert not (layer(user, "errors").data == Error.INVENTED).any()
    assert len(panel.inspector.inspection.places) == 2


def test_a_reference_that_contradicts_the_scan_is_refused(user, open_phantom, tmp_path):
    phantom = open_phantom(ANISOTROPIC)
    write_volume(
        tmp_path / "lost.nii.gz",
        phantom.truth.mask,
        ANISOTROPIC.crop((slice(200, 270), slice(0, 150), slice(0, 200))),
    )
    user.panel.showing.load_reference(tmp_path / "lost.nii.gz")
    user.settle()
    assert "contradict" in user.panel.finding.message.text()
    assert user.panel.inspector.reference is None


def test_the_panel_asks_what_a_one_valued_ct_mask_marks(user, open_phantom, answer, tmp_path):
    phantom = open_phantom(ANISOTROPIC)
    write_volume(tmp_path / "ones.nii.gz", (phantom.truth.mask == 2).astype(np.uint8), ANISOTROPIC)
    asked = answer("choose", "coronary")
    user.panel.showing.load_reference(tmp_path / "ones.nii.gz")
    user.settle()
    assert len(asked) == 1
    assert not layer(user, "errors").data[phantom.truth.mask == 1].any()  # the aorta is not an error


def test_overlays_follow_the_frame_and_another_model_can_be_the_reference(user, tmp_path, cine):
    tifffile.imwrite(tmp_path / "run.ome.tif", cine[0].pixels, metadata={"axes": "TYX"})
    user.open(tmp_path / "run.ome.tif")
    user.press(user.panel.finding.button)
    user.press(user.panel.showing.centreline)
    user.pick(user.panel.showing.overlay, "Uncertainty")
    assert "error" not in (user.panel.showing.legend.text() + user.panel.showing.scores.text()).lower()
    for frame in (1, 4):
        user.viewer.dims.set_current_step(0, frame)
        user.settle()
        assert set(layer(user, "centreline").data[:, 0]) == {frame}
        assert np.flatnonzero(layer(user, "uncertainty").data.any((1, 2))).tolist() == [frame]
    user.pick(user.panel.showing.overlay, "Errors")
    user.pick(user.panel.showing.reference, "model bavt")
    assert user.panel.showing.scores.text().startswith("Dice 1.00")


def test_ct_views_are_linked_and_share_their_window(user, open_phantom):
    open_phantom(ANISOTROPIC)
    user.click((50, 40, 120), pane=1)
    for pane in user.panel.stage.panes:
        assert pane.viewer.dims.current_step == pytest.approx((50, 40, 120), abs=1)
    user.pick(user.panel.showing.window_preset, "Lung")
    assert [tuple(layer(user, "scan", pane).contrast_limits) for pane in range(3)] == [(-1350, 150)] * 3


def test_side_views_that_were_closed_come_back_with_the_next_ct(user, open_phantom, tmp_path):
    open_phantom(ANISOTROPIC)
    user.viewer.window.remove_dock_widget(user.panel.stage.sides.canvases[0].parent())
    user.press(user.panel.showing.centreline)
    user.open(tmp_path / "scan.nii.gz")
    assert user.canvas(2).isVisible()
    assert layer(user, "mask", 2).data.any()


def test_no_view_is_mirrored(user, tmp_path):
    """A ball near the head, the front and the patient's left, stored in a mirrored axis order."""
    ball = tube(6, (44, 14, 47), (44, 14, 47.1))
    for name, array in (("ct", scan_of(ANISOTROPIC, ball).pixels), ("ball", mask_of(ANISOTROPIC, ball).mask)):
        write_volume(tmp_path / f"{name}.nii", *stored_as(array, ANISOTROPIC, (2, 1, 0), (1, -1, -1)))
    user.open(tmp_path / "ct.nii")
    user.document.replace_mask(load_mask(tmp_path / "ball.nii").mask)
    user.viewer.dims.point = (44, 14, 47)
    user.settle()

    def corner(pane):
        """The letters of the two sides that the ball is drawn nearest."""
        image = user.canvas(pane).grabFramebuffer()
        red, green, blue = np.moveaxis(
            ndarray_from_qimage(image)[..., 2::-1].astype(int),
            -1,
            0,
        )
        rows, columns = np.nonzero(
            (red < 0.3 * green) & (green > 60) & (blue > 0.7 * green) & (blue < 0.87 * green)
        )
        return "top" if rows.mean() < red.shape[0] / 2 else "bottom", "right" if columns.mean() > red.shape[
            1
        ] / 2 else "left"

    for pane, sides in enumerate(("AL", "HL", "HA")):
        vertical, horizontal = corner(pane)
        overlays = user.panel.stage.panes[pane].viewer.canvas.overlays
        assert vertical == "top"
        assert overlays["top_center"].text + overlays[f"middle_{horizontal}"].text == sides
    assert corner(0) == corner(1) == ("top", "right")
    user.press(user.panel.showing.in_3d)
    assert user.viewer.dims.ndisplay == 3
    assert not layer(user, "scan").visible
    assert corner(0) == ("top", "right")  # facing the patient
    assert user.viewer.scene.camera.view_direction == pytest.approx((0, 1, 0), abs=1e-6)


def test_naparis_own_3d_button_also_shows_meshes(user, open_phantom):
    open_phantom(ANISOTROPIC)
    for ndisplay in (3, 2):
        user.viewer.dims.ndisplay = ndisplay
        user.settle()
        assert user.panel.showing.in_3d.isChecked() == (layer(user, "surface") is not None) == (ndisplay == 3)
        assert layer(user, "scan").visible == (ndisplay == 2)
