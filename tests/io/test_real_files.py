import numpy as np
import pydicom
import pytest

from napari_vesselseg import load

EXPECTED = {
    "coronary_cine_96_frames.dcm": ("cine", (96, 512, 512), None),
    "shuttered_not_coronary.dcm": ("frame", (1024, 1024), None),
    "IM6": ("cine", (9, 512, 512), (0.390625 * 720 / 939,) * 2),
    "XA1_JPLL": ("frame", (1024, 1024), None),
    "XA1_J2KR": ("frame", (1024, 1024), None),
    "XA1_JLSL": ("frame", (1024, 1024), None),
    "ct_jpeg2000": ("volume", (20, 512, 512), (2, 0.9765625, 0.9765625)),
    "ct_enhanced.dcm": ("volume", (2, 512, 512), (10, 0.388672, 0.388672)),
    "ct_oblique.nii.gz": ("volume", (58, 248, 175), (2.39705, 0.8125, 0.8125)),
    "mask_without_origin.nii.gz": ("volume", (204, 512, 512), (0.625, 0.416016, 0.416016)),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_shape_and_spacing(data, name):
    kind, shape, spacing = EXPECTED[name]
    scan = load(data / "files" / name)
    assert (scan.kind, scan.shape, scan.spacing_mm) == (
        kind,
        shape,
        spacing and pytest.approx(spacing, rel=1e-5),
    )


def test_three_lossless_codecs_agree(data):
    first, *others = (load(data / "files" / f"XA1_{codec}").pixels for codec in ("JPLL", "J2KR", "JLSL"))
    assert all(np.array_equal(first, other) for other in others)


def test_enhanced_ct_matches_pydicom(data):
    scan = load(data / "files/ct_enhanced.dcm")
    stored = pydicom.dcmread(data / "files/ct_enhanced.dcm").pixel_array.astype(int) - 1024
    assert scan.geometry.to_world([(0, 0, 0), (1, 0, 0)]).tolist() == [
        [99.5, -301.5, -149],
        [99.5, -301.5, -159],
    ]
    assert np.array_equal(scan.pixels, stored[::-1])


@pytest.mark.parametrize("name", ["01.dcm", "10.dcm", "20.dcm", "28.dcm"])
def test_each_tilted_slice_is_found_at_its_own_position(data, name):
    scan, source = (
        load(data / "files/ct_tilted_uneven"),
        pydicom.dcmread(data / "files/ct_tilted_uneven" / name),
    )
    rows, columns = np.mgrid[100:400:5, 100:400:5].reshape(2, -1)
    across, down = np.reshape(source.ImageOrientationPatient, (2, 3)) * float(source.PixelSpacing[0])
    world = np.array(source.ImagePositionPatient) + rows[:, None] * down + columns[:, None] * across
    found = scan.pixels[tuple(np.rint(scan.geometry.to_index(world)).astype(int).T)]
    assert np.corrcoef(found, source.pixel_array[rows, columns])[0, 1] > 0.98
