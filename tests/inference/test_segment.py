from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.volumes import dice, stored_as

from napari_vesselseg import Geometry, Scan, VesselsegError, load, load_mask, segment
from napari_vesselseg.inference.checks import check_scan, explain_result
from napari_vesselseg.inference.filling import best_filled_frame
from napari_vesselseg.scan.grids import resample


@pytest.fixture(scope="module")
def ct_result(heart):
    return segment(heart[0], model="ctn")


def test_bavt_finds_the_simulated_vessels(angiogram):
    found = segment(angiogram[0])
    assert set(np.unique(found.mask)) == {0, 255}
    assert dice(found, angiogram[1]) > 0.9
    assert found.probability[found.mask > 0].min() >= 0.5
    assert found.notes == ()


def test_segments_name_the_major_vessels(angiogram):
    major, segments = (segment(angiogram[0], target=target).mask for target in ("major", "segments"))
    assert np.array_equal(major > 0, segments > 0)
    assert 1 < segments.max() <= 25


def test_a_cine_gives_each_frame_its_own_mask(cine):
    scan = cine[0]
    done = []
    found = segment(scan, progress=done.append)
    assert dice(found.mask[3], segment(Scan(scan.pixels[3], "frame", scan.geometry))) > 0.995
    assert done == sorted(done)
    assert done[-1] == 1
    assert best_filled_frame(scan) in (2, 3)


def test_depth_and_size_do_not_matter(angiogram):
    pixels = angiogram[0].pixels.astype(np.uint16).repeat(2, 0).repeat(2, 1) * 16 + 300
    found = segment(Scan(pixels, "frame", Geometry(pixels.shape)))
    assert dice(found.mask[::2, ::2], segment(angiogram[0])) > 0.93


def test_nothing_is_found_behind_a_shutter(angiogram):
    exposed = np.zeros((512, 512), bool)
    exposed[:, :300] = True
    found = segment(replace(angiogram[0], exposed=exposed, pixels=angiogram[0].pixels * exposed))
    assert not found.mask[~exposed].any()
    assert dice(found, angiogram[1].mask * exposed) > 0.85


def test_a_blank_frame_is_empty_and_says_why():
    found = segment(Scan(np.full((64, 64), 7, np.uint8), "frame", Geometry((64, 64))))
    assert not found.mask.any()
    assert "no contrast" in found.notes[0]


def test_a_frame_before_the_contrast_says_so(cine):
    assert "no contrast" in segment(Scan(cine[0].pixels[0], "frame", cine[0].geometry)).notes[0]


def test_ctn_finds_the_simulated_aorta_and_coronaries(heart, ct_result):
    assert dice(ct_result.mask == 1, heart[1].mask == 1) > 0.8
    assert dice(ct_result.mask == 2, heart[1].mask == 2) > 0.75
    assert ct_result.notes == ()


def test_another_axis_order_gives_the_same_mask_in_patient_space(heart, ct_result):
    pixels, grid = stored_as(heart[0].pixels, heart[0].geometry, (2, 0, 1), (-1, 1, -1))
    found = resample(segment(Scan(pixels, "volume", grid)).mask, grid, heart[0].geometry, nearest=True)
    assert min(dice(found == value, ct_result.mask == value) for value in (1, 2)) > 0.99


def test_an_oblique_copy_gives_much_the_same_mask(heart, ct_result):
    source = heart[0].geometry
    axes = Rotation.from_euler("z", 35, degrees=True).apply(source.axes)
    grid = Geometry.placed((95, 136, 136), source.spacing, (0, 0, 0), axes, "test")
    centre = source.to_world(np.subtract(source.shape, 1) / 2) - grid.to_world(np.subtract(grid.shape, 1) / 2)
    grid = replace(grid, origin_mm=tuple(centre))
    found = segment(Scan(resample(heart[0].pixels, source, grid, outside=None), "volume", grid))
    ours, seen = (resample(one, grid, source, nearest=True) for one in (found.mask, np.ones_like(found.mask)))
    assert dice(ours == 2, ct_result.mask * seen == 2) > 0.8


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda hu: ((hu + 200) / 1200 * 255).clip(0, 255).astype(np.uint8), "not Hounsfield"),
        (lambda hu: (hu - hu.mean()) / hu.std(), "not Hounsfield"),
        (lambda hu: hu.clip(-1024) + 1024, "not Hounsfield"),
        (lambda hu: np.where(hu > 60, 45, hu), "no contrast"),
    ],
)
def test_a_ct_that_cannot_be_served_says_why(ct, change, cause):
    with pytest.raises(VesselsegError, match=cause):
        segment(replace(ct[0], pixels=change(ct[0].pixels)))


def test_floored_and_coarse_scans_are_served(ct):
    scan = ct[0]
    assert check_scan(replace(scan, pixels=scan.pixels.clip(0))) == []
    coarse = Scan(
        scan.pixels[::2],
        "volume",
        replace(scan.geometry, shape=scan.pixels[::2].shape, spacing_mm=(1.6, 0.7, 0.7)),
    )
    assert "coronaries are unreliable" in check_scan(coarse)[0]


def test_an_empty_ct_result_is_explained(ct):
    assert "No aorta or coronary artery" in explain_result(ct[0], *np.zeros((2, *ct[0].shape), np.uint8))[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "ctn"}, "is for CT"),
        ({"model": "nope"}, "no such model"),
        ({"device": "tpu"}, "not a device"),
        ({"device": "cuda:99"}, "absent"),
    ],
)
def test_wrong_options_get_a_sentence(angiogram, options, cause):
    with pytest.raises(VesselsegError, match=cause):
        segment(angiogram[0], **options)


def test_real_angiograms_keep_their_score(data):
    images = sorted((data / "angiograms/dca1/test/images").iterdir())
    scores = [dice(segment(load(path)), load_mask(path.parents[1] / "labels" / path.name)) for path in images]
    assert np.mean(scores) > 0.689 - 0.005


def test_a_real_cine_opens_after_the_contrast_has_arrived(data):
    assert 36 <= best_filled_frame(load(data / "files/coronary_cine_96_frames.dcm")) <= 85
