"""Headers that claim more than their files hold are refused before the memory is asked for."""

import gzip
import zlib

import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from support.dicom import write_xray

from napari_vesselseg import VesselsegError, load
from napari_vesselseg.io import cases

NRRD = "NRRD0004\ntype: double\ndimension: 3\nsizes: 1000 1000 900\nendian: little\nencoding: {}\n\n"
META = "NDims = 3\nCompressedData = {}\nDimSize = 1000 1000 900\nElementType = MET_DOUBLE\n"
META += "ElementDataFile = LOCAL\n"
LIARS = {
    "raw.nrrd": NRRD.format("raw").encode() + bytes(100),
    "text.nrrd": NRRD.format("ascii").encode() + b"1 2 3",
    "packed.nrrd": NRRD.format("gzip").encode() + gzip.compress(bytes(100)),
    "raw.mha": META.format(False).encode() + bytes(100),
    "packed.mha": META.format(True).encode() + zlib.compress(bytes(100)),
}


@pytest.fixture
def unread(monkeypatch):
    """Fails the test if ITK is asked for the pixels."""
    for owner, name in ((sitk.ImageFileReader, "Execute"), (sitk, "ReadImage")):
        monkeypatch.setattr(owner, name, lambda *_, **__: pytest.fail("the pixels were read"))


@pytest.mark.parametrize("name", LIARS)
def test_a_volume_that_claims_gigabytes(tmp_path, unread, name):
    (tmp_path / name).write_bytes(LIARS[name])
    with pytest.raises(VesselsegError, match="cut short"):
        load(tmp_path / name)


@pytest.mark.parametrize("claim", [{"NumberOfFrames": 900}, {"Rows": 8000, "Columns": 8000}])
def test_a_compressed_run_that_claims_more(tmp_path, unread, claim):
    path = write_xray(tmp_path / "run.dcm", np.zeros((2, 64, 64), np.uint16), codec=pydicom.uid.RLELossless)
    dataset = pydicom.dcmread(path)
    dataset.update(claim)
    dataset.save_as(path)
    with pytest.raises(VesselsegError, match="cut short"):
        load(path)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("suffix", [".nrrd", ".nhdr", ".mha", ".mhd"])
def test_whole_volumes_open_and_none_that_lost_its_end(tmp_path, suffix, packed):
    values = np.random.default_rng(0).integers(0, 999, (9, 30, 40), np.int16)
    sitk.WriteImage(sitk.GetImageFromArray(values), str(path := tmp_path / f"a b{suffix}"), packed)
    assert np.array_equal(load(path).pixels, values)
    data = max(tmp_path.iterdir(), key=lambda file: file.stat().st_size)
    data.write_bytes(data.read_bytes()[:-200])
    with pytest.raises(VesselsegError, match="cut short"):
        load(path)


def test_nifti_2_is_named(tmp_path):
    nibabel.save(nibabel.Nifti2Image(np.zeros((4, 4, 4), np.int16), np.eye(4)), tmp_path / "a.nii.gz")
    with pytest.raises(VesselsegError, match="NIfTI-2"):
        load(tmp_path / "a.nii.gz")


def test_a_folder_past_the_limit_on_files(tmp_path, monkeypatch):
    monkeypatch.setattr(cases, "MAX_FILES", 2)
    for name in "abc":
        (tmp_path / f"{name}.png").touch()
    with pytest.raises(VesselsegError, match="limit of 2 files"):
        load(tmp_path)
