import json
import subprocess
import sys

import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from PIL import Image
from support.dicom import write_ct, write_xray
from support.volumes import dice

from napari_vesselseg.models.store import find_model


def test_help_imports_no_imaging_library():
    code = "import sys, napari_vesselseg.cli; print({'numpy', 'torch', 'SimpleITK'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_info(vesselseg, tmp_path, cine):
    path = write_xray(
        tmp_path / "IM1", cine[0].pixels, PositionerPrimaryAngle=-30, PositionerSecondaryAngle=20
    )
    facts = json.loads(vesselseg("info", path, "--json").out)
    assert (facts["kind"], facts["shape"], facts["spacing_mm"]) == ("cine", [5, 512, 512], None)
    assert facts["calibration"] == "not calibrated"
    assert "RAO 30, CRA 20" in vesselseg("info", path).out


@pytest.mark.parametrize("name", ["a.png", "a.dcm", "a.nii.gz", "a.nrrd", "a.mha", "a.tif"])
def test_a_failure_is_one_line_and_a_non_zero_exit(tmp_path, name):
    (tmp_path / name).write_bytes(b"II*\0" + bytes(range(200)) * 3)
    result = subprocess.run(
        [sys.executable, "-m", "napari_vesselseg", "info", tmp_path / name], capture_output=True, text=True
    )
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1), result.stderr
    assert name in result.stderr


def test_a_batch_finishes_past_a_bad_file(vesselseg, tmp_path, angiogram, cine):
    folder, out = tmp_path / "случаи и [red]", tmp_path / "out"
    write_xray(folder / "run.dcm", cine[0].pixels)
    Image.fromarray(angiogram[0].pixels).save(folder / "frame.png")
    (folder / "bad.png").write_bytes(b"")
    result = vesselseg("segment", folder, "-o", out, "--probabilities")
    assert result.code == 1
    assert f"{folder / 'bad.png'}: the file is empty" in result.err
    assert sorted(p.name for p in out.iterdir()) == [
        "frame.png",
        "frame_probabilities.tif",
        "run.tif",
        "run_probabilities.tif",
    ]
    assert dice(Image.open(out / "frame.png"), angiogram[1]) > 0.9
    assert tifffile.imread(out / "run.tif").shape == (5, 512, 512)
    assert dice(tifffile.imread(out / "frame_probabilities.tif") > 0.5, angiogram[1]) > 0.9


def test_only_overwrite_replaces_a_mask_and_nothing_replaces_a_source(vesselseg, tmp_path, angiogram):
    source, out = tmp_path / "a.png", tmp_path / "out"
    Image.fromarray(angiogram[0].pixels).save(source)
    before = source.read_bytes()
    out.mkdir()
    (out / "a.png").write_text("mine")
    assert "--overwrite" in vesselseg("segment", source, "-o", out).err
    assert (out / "a.png").read_text() == "mine"
    assert vesselseg("segment", source, "-o", out, "--overwrite").code == 0
    assert dice(Image.open(out / "a.png"), angiogram[1]) > 0.9
    assert "source file" in vesselseg("segment", source, "-o", tmp_path, "--overwrite").err
    assert source.read_bytes() == before


def test_a_tilted_series_is_saved_beside_its_mask(vesselseg, tmp_path, ct):
    hu = ct[0].pixels[80:130, 50:150, 40:160]
    write_ct(tmp_path / "heart", hu, [(0, 0.05 * k, 0.8 * k) for k in range(len(hu))], spacing=(0.7, 0.7))
    assert vesselseg("segment", tmp_path / "heart", "-o", tmp_path / "out").code == 0
    mask, image = (
        sitk.ReadImage(tmp_path / "out" / name) for name in ("heart.nii.gz", "heart_resampled.nii.gz")
    )
    assert mask.IsSameImageGeometryAs(image)
    assert np.median(sitk.GetArrayFromImage(image)[sitk.GetArrayFromImage(mask) == 2]) > 200


def test_models(vesselseg):
    assert vesselseg("models", "import", find_model("bavt").path, "--name", "ours").code == 0
    assert vesselseg("models", "use", "ours").code == 0
    listed = json.loads(vesselseg("models", "--json").out)
    assert {name: model["in_use"] for name, model in listed.items()} == {
        "bavt": False,
        "ctn": True,
        "ours": True,
    }
    assert "ICA states no licence" in vesselseg("models", "show", "bavt").out
