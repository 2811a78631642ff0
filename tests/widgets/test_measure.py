import csv
import json
import shutil

import numpy as np
import pytest
from PIL import Image
from qtpy.QtCore import QPointF, Qt
from qtpy.QtTest import QTest
from support.narrowings import grid_of
from support.phantoms import mask_of, scan_of
from support.review import review
from support.window import LEFT

from napari_vesselseg import measure
from napari_vesselseg.editing.edit import Edit
from napari_vesselseg.io.volumes import write_volume
from napari_vesselseg.simulate.shapes import curve, narrowed

FRAME, VOLUME = grid_of((0.2, 0.2), 70), grid_of((0.5, 0.4, 0.4), 60)
TUBE = narrowed(curve([(20, 5), (32, 35), (36, 65)], [2.2, 0.9], 0.1), 0.5, 60, 12)


@pytest.fixture
def frame(user, tmp_path):
    """An uncalibrated picture of one vessel with a narrowing of 60%, open with its mask."""
    Image.fromarray(scan_of(FRAME, TUBE).pixels).save(path := tmp_path / "a.png")
    review(path, mask_of(FRAME, TUBE).mask)
    user.open(path)
    return path


def index_at(share):
    return TUBE[int(share * len(TUBE)), :2] / 0.2


def drag_in_plot(user, start, end):
    plot = user.panel.measure.plot.widget
    user.pause(0.15)
    a, b = (plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(x, 1))) for x in (start, end))
    spots = [plot.viewport().mapTo(user.window, spot) for spot in (a, (a + b) / 2, b)]
    handle = user.window.windowHandle()
    QTest.mouseMove(handle, spots[0])
    user.pause(0.05)
    QTest.mousePress(handle, LEFT, pos=spots[0])
    for spot in spots[1:]:
        user.pause(0.05)
        QTest.mouseMove(handle, spot)
    QTest.mouseRelease(handle, LEFT, pos=spots[-1])
    user.settle()


def test_a_profile_is_calibrated_follows_edits_and_is_remembered(user, frame):
    panel, section, measurer = user.panel, user.panel.measure, user.panel.measurer
    assert "px: not calibrated. Research use only. Mask not approved" in section.caveats.text()
    assert "often tighter than its range" in section.caveats.text()
    assert "Narrowing of 6" in panel.check.list.item(panel.check.list.count() - 1).text()
    user.press(section.calibrate)
    user.press(section.calibration.catheter)
    section.calibration.french.setValue(24)
    user.click((200, 100))
    user.click((200, 140))
    assert user.document.scan.spacing_mm == pytest.approx((0.2, 0.2), rel=0.02)
    assert "24 F catheter" in section.caveats.text()
    section.calibration.pixel_mm.setValue(0.2)
    user.press(section.calibration.typed)
    user.press(section.calibrate)

    user.key(Qt.Key.Key_M)
    user.click(index_at(0.2))
    assert section.reading.text() in ("At 13 mm: 3.8 mm wide", "At 13 mm: 3.9 mm wide")
    user.hover(index_at(0.5))
    assert measurer.profile.diameters[measurer.cursor] == pytest.approx(1.24, abs=0.15)
    automatic = measurer.lesion.percent()
    drag_in_plot(user, section.plot.markers[0].value(), 8)
    assert measurer.lesion.moved
    assert measurer.lesion.lumen.along[measurer.lesion.markers[0]] == pytest.approx(8, abs=1)
    user.wait(lambda: user.session.autosave.case.is_saved)
    assert measure(user.document.mask, frame)["lesions"] == measurer.measurement.as_data()["lesions"]
    user.press(section.reset)
    assert measurer.lesion.percent() == automatic

    whole = np.argwhere(mask_of(FRAME, curve(TUBE[::50, :2], [2.2, 0.9])).mask > user.document.mask)
    user.document.apply(Edit(whole, np.full(len(whole), 255, np.uint8), np.ones(len(whole), bool)))
    user.settle()
    assert section.count.text() == "Narrowings: none found in the segmented vessels"
    assert measurer.profile.diameters[measurer.cursor] == pytest.approx(3.1, abs=0.3)


def test_two_points_across_a_gap_get_no_profile(user, frame):
    section = user.panel.measure
    user.press(section.between)
    for share in (0.1, 0.4):
        user.click(index_at(share))
    assert user.panel.measurer.profile.along[-1] == pytest.approx(0.3 * 62.3 / 0.2, abs=4)
    user.document.replace_mask(user.document.mask * (np.abs(np.arange(350) - 100) > 8))
    user.settle()
    assert ("may be an occlusion" in section.hint.text(), section.plot.widget.isVisible()) == (True, False)
    assert "Possible occlusion" in section.list.item(section.list.count() - 1).text()


def test_a_ct_vessel_is_straightened_and_linked_to_the_slices(user, tmp_path):
    tube = narrowed(curve([(10, 12, 8), (30, 34, 28), (48, 30, 52)], [2, 0.9], 0.1), 0.5, 55, 12)
    write_volume(path := tmp_path / "ct.nii.gz", scan_of(VOLUME, tube).pixels, VOLUME)
    review(path, mask_of(VOLUME, tube).mask)
    user.open(path)
    section, measurer = user.panel.measure, user.panel.measurer
    assert "not validated on real scans" in section.caveats.text()
    QTest.mouseClick(
        section.list.viewport(), LEFT, pos=section.list.visualItemRect(section.list.item(0)).center()
    )
    user.settle()
    assert "mm²" in section.reading.text()
    narrow = (section.reformat.cross_section.image[..., 0] > 110).sum()
    drag_in_plot(user, section.plot.cursor.value(), 10)
    assert (section.reformat.cross_section.image[..., 0] > 110).sum() > 3 * narrow
    assert user.viewer.dims.point == pytest.approx(measurer.profile.points[measurer.cursor], abs=0.3)
    unturned = section.reformat.straightened.image
    section.reformat.turn.setValue(90)
    user.settle()
    assert not np.array_equal(unturned, section.reformat.straightened.image)
    user.press(section.area)
    assert section.plot.lines["lumen"].yData[measurer.cursor] == pytest.approx(np.pi * 1.8**2, rel=0.12)


def test_export_previews_the_pictures_and_leaves_out_the_unticked(user, frame, answer):
    review(shutil.copy(frame, frame.with_name("b.png")), mask_of(FRAME, TUBE).mask, {"extent": "tree"})
    user.open(frame.parent)
    exporter = user.panel.decide.exporter
    answer("folder_to_open", frame.parent)
    user.press(user.panel.decide.export)
    exporter.scope.setCurrentIndex(1)
    user.press(exporter.boxes["nnunet"])
    user.press(exporter.form.go_on)
    assert (exporter.pictures.count(), list(frame.parent.glob("vesselseg-export*"))) == (3, [])
    exporter.pictures.item(0).setCheckState(Qt.CheckState.Unchecked)
    user.press(exporter.preview.go_on)
    (folder,) = frame.parent.glob("vesselseg-export*")
    assert (folder / "report.html").read_text("utf-8").count("<img") == 1
    assert json.loads((folder / "Dataset501_XrayTree/dataset.json").read_text())["numTraining"] == 1
    first = next(csv.DictReader((folder / "findings.csv").read_text("utf-8-sig").splitlines()))
    assert float(first["stenosis_percent"]) == round(user.panel.measurer.measurement.lesions[0].percent(), 1)
    user.open(frame.parent)
    assert len(user.session.study.entries) == 2
