import json

import numpy as np
import pytest
from PIL import Image
from support.dicom import write_xray
from support.narrowings import Narrowing
from support.review import review

from napari_vesselseg import load, measure
from napari_vesselseg.io.volumes import write_volume
from napari_vesselseg.review.record import Calibration

PHANTOM = Narrowing(1, (0.2, 0.2))


@pytest.fixture
def files(tmp_path):
    """A run whose second frame is the phantom, calibrated by its header, and its mask."""
    mask = np.stack([np.zeros_like(PHANTOM.mask.mask), PHANTOM.mask.mask])
    tags = {"ImagerPixelSpacing": [0.3, 0.3], "EstimatedRadiographicMagnificationFactor": 1.5}
    frames = [Image.fromarray(frame) for frame in mask]
    frames[0].save(tmp_path / "mask.tif", save_all=True, append_images=frames[1:])
    return write_xray(tmp_path / "scans/run.dcm", 200 - mask // 3, **tags), tmp_path / "mask.tif", mask


def test_measure_takes_its_calibration_from_the_image_and_then_from_the_review(vesselseg, files):
    scan, path, mask = files
    assert json.loads(vesselseg("measure", path, "--json").out)["unit"] == "px"
    found = json.loads(vesselseg("measure", path, "--image", scan, "--json").out)
    assert found == measure(mask, load(scan))
    assert (found["frame"], found["approved"], found["calibration"]) == (
        1,
        False,
        "DICOM magnification factor",
    )
    assert found["lesions"][0]["minimal_diameter"] == pytest.approx(PHANTOM.minimal, abs=0.15)
    review(
        scan,
        mask,
        {"extent": "tree", "frames": [1]},
        calibration=Calibration(spacing_mm=(0.4, 0.4), source="typed"),
    )
    again = measure(path, scan)
    assert (again["approved"], measure(path, scan, frame=0)["approved"]) == (True, False)
    assert again["lesions"][0]["length"] == pytest.approx(2 * found["lesions"][0]["length"], abs=0.02)
    assert not measure(np.roll(mask, 1, 2), scan)["approved"]


def test_an_empty_list_is_never_called_normal(vesselseg, files):
    said = vesselseg("measure", files[1], "--frame", 0).out
    assert "Narrowings: none found in the segmented vessels." in said
    assert "Research use only. Mask not approved." in said
    assert "count from 0 to 1" in vesselseg("measure", files[1], "--frame", 2).err


def test_export_takes_a_mask_from_elsewhere_and_says_what_leaves(vesselseg, files, tmp_path):
    scan, path, _ = files
    assert "no mask to export" in vesselseg("export", scan, "-o", tmp_path / "out").err
    done = vesselseg("export", scan, "--mask", path, "-o", tmp_path / "out", "-f", "report,seg", "-f", "vtp")
    assert (done.code, "keeps the patient's name" in done.err, "burnt into" in done.err) == (0, True, True)
    names = {file.name for file in (tmp_path / "out").iterdir()}
    assert names == {"report.html", "preview-1.jpg", "run_seg.dcm", "run_centrelines_frame1.vtp"}
    assert "is not a format" in vesselseg("export", scan, "-o", tmp_path, "-f", "pdf").err


def test_a_ct_mask_of_ones_is_measured_but_exported_only_with_labels(vesselseg, tmp_path):
    solid = Narrowing(1, (0.5, 0.4, 0.4)).mask
    write_volume(path := tmp_path / "ct.nii.gz", solid.mask // 2, solid.geometry)
    assert len(json.loads(vesselseg("measure", path, "--json").out)["lesions"]) == 1
    command = "export", path, "--mask", path, "-o", tmp_path / "out", "-f", "stl"
    assert "--labels" in vesselseg(*command).err
    assert vesselseg(*command, "--labels", "coronary").out.strip().endswith("ct_coronary.stl")
