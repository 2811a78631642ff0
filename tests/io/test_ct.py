import shutil

import numpy as np
import pytest
from pydicom import uid
from support.dicom import dataset, item, save, write_ct

from napari_vesselseg import VesselsegError, load
from napari_vesselseg.errors import ChoiceNeeded

HU = np.random.default_rng(0).integers(-1000, 1500, (8, 12, 10)).astype(np.int16)


def test_a_folder_or_any_slice_gives_hu_in_position_order(tmp_path):
    paths = write_ct(tmp_path / "heart", HU)
    for scan in (load(tmp_path / "heart"), load(paths[3])):
        assert (scan.name, scan.kind, scan.spacing_mm, scan.resampled) == (
            "heart",
            "volume",
            (2, 0.5, 0.6),
            False,
        )
        assert np.array_equal(scan.pixels, HU)
        assert scan.geometry.to_world((1, 2, 3)) == pytest.approx((11.8, 21, 32))


def test_scouts_reports_previews_and_copies_are_skipped(tmp_path):
    paths = write_ct(tmp_path, HU)
    write_ct(
        tmp_path,
        HU[:2],
        prefix="scout",
        SeriesInstanceUID="1.9",
        ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"],
    )
    save(dataset(uid.XRayRadiationDoseSRStorage, Modality="SR"), tmp_path / "dose")
    shutil.copy(paths[2], tmp_path / "copy of a slice")
    (tmp_path / "preview.png").write_bytes(b"")
    (tmp_path / "README.txt").write_text("hello")
    assert np.array_equal(load(tmp_path).pixels, HU)


def test_the_user_chooses_among_series_in_subfolders(tmp_path):
    write_ct(tmp_path / "a", HU, SeriesNumber=2, SeriesDescription="Calcium")
    second = write_ct(
        tmp_path / "b", HU[:5] + 1, SeriesNumber=10, SeriesInstanceUID="1.9", SeriesDescription="CTA"
    )
    with pytest.raises(ChoiceNeeded) as caught:
        load(tmp_path)
    assert caught.value.choices == {"2": "Calcium, 8 slices", "10": "CTA, 5 slices"}
    for scan in (load(tmp_path, series=10), load(tmp_path, series="1.9"), load(second[0])):
        assert np.array_equal(scan.pixels, HU[:5] + 1)


@pytest.mark.parametrize("keyword", ["NominalPercentageOfCardiacPhase", "TriggerTime", "InstanceNumber"])
def test_phases_in_one_series_are_told_apart(tmp_path, keyword):
    write_ct(tmp_path, HU + 5, prefix="a", **{keyword: 75})
    write_ct(tmp_path, HU, prefix="b", **{keyword: 40})
    with pytest.raises(ChoiceNeeded, match="2 CT series or phases"):
        load(tmp_path)
    assert np.array_equal(load(tmp_path, series="1.2").pixels, HU + 5)


@pytest.mark.parametrize("gone", [[1], [4], [6], [3, 4], [2, 4]])
def test_missing_slices_are_named(tmp_path, gone):
    paths = write_ct(tmp_path, HU)
    for index in gone:
        paths[index].unlink()
    with pytest.raises(VesselsegError, match=f"slices are missing .* after {paths[gone[0] - 1].name}"):
        load(tmp_path)


def test_a_hole_is_found_without_instance_numbers(tmp_path):
    write_ct(tmp_path, HU, InstanceNumber=1)[4].unlink()
    with pytest.raises(VesselsegError, match="slices are missing"):
        load(tmp_path)


@pytest.mark.parametrize("kept", [200, 500, 800])
def test_a_truncated_last_slice_is_not_silently_dropped(tmp_path, kept):
    last = write_ct(tmp_path, HU)[-1]
    last.write_bytes(last.read_bytes()[:kept])
    with pytest.raises(VesselsegError, match=last.name):
        load(tmp_path)


def test_a_lone_slice_is_refused(tmp_path):
    with pytest.raises(VesselsegError, match="single CT slice"):
        load(write_ct(tmp_path, HU[:1])[0])


@pytest.mark.parametrize("tilt", [0, 20])
def test_tilted_and_uneven_slices_land_where_they_were_taken(tmp_path, tilt):
    def field(world):
        return world @ [7.0, 11, 13]

    down = np.array([0, np.cos(np.radians(tilt)), -np.sin(np.radians(tilt))])
    positions = np.array([(0, 0, z) for z in (0, 1, 2, 3, 4, 6.5, 9, 11.5)])
    rows, columns = np.mgrid[:60, :30]
    plane = rows[..., None] * 0.5 * down + columns[..., None] * 0.6 * np.array([1, 0, 0])
    write_ct(tmp_path, np.rint([field(plane + p) for p in positions]), positions, (1, 0, 0, *down))
    scan = load(tmp_path)
    inner = np.argwhere(np.ones(scan.shape, bool))
    inner = inner[(inner[:, 1] > 12) & (inner[:, 1] < 55)]
    assert scan.resampled
    assert scan.pixels[tuple(inner.T)] == pytest.approx(field(scan.geometry.to_world(inner)), abs=1.1)


def test_enhanced_frames_are_ordered_and_rescaled_one_by_one(tmp_path):
    order = [3, 0, 7, 1, 2, 6, 5, 4]
    intercepts = [-1024 - 10 * k for k in order]
    ds = dataset(uid.EnhancedCTImageStorage, Modality="CT")
    ds.SharedFunctionalGroupsSequence = item(
        PlaneOrientationSequence=item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0]),
        PixelMeasuresSequence=item(PixelSpacing=[0.5, 0.6]),
    )
    ds.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=item(ImagePositionPatient=[0, 0, 2 * k]),
            PixelValueTransformationSequence=item(
                RescaleSlope=1, RescaleIntercept=intercept, RescaleType="HU"
            ),
        )[0]
        for k, intercept in zip(order, intercepts, strict=True)
    ]
    ds.set_pixel_data((HU[order] - np.array(intercepts)[:, None, None]).astype(np.uint16), "MONOCHROME2", 16)
    scan = load(save(ds, tmp_path / "all.dcm"))
    assert (scan.name, scan.spacing_mm) == ("all", (2, 0.5, 0.6))
    assert np.array_equal(scan.pixels, HU)
