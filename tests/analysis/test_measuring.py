import numpy as np
import pytest
from support.narrowings import SPACINGS, Narrowing, grid_of, healthy_tree
from support.phantoms import mask_of, tube

from napari_vesselseg import Geometry, Scan, VesselsegError, load_mask, measure
from napari_vesselseg.analysis.measuring.profile import profile_at
from napari_vesselseg.analysis.measuring.reformat import Reformat, picture
from napari_vesselseg.review.measuring import Annotations
from napari_vesselseg.simulate.shapes import curve, narrowed

FRAME, VOLUME = grid_of((0.2, 0.2), 70), grid_of((0.5, 0.3, 0.3), 70)
BOTH = pytest.mark.parametrize("grid", [FRAME, VOLUME], ids=["frame", "volume"])


def at(grid, *points):
    """Points of a plane, which in a volume is tilted."""
    return np.array(
        [(down, right) if grid.ndim == 2 else (25 + 0.2 * right, down, right) for down, right in points]
    )


def vessel(grid, radii, *points):
    return curve(at(grid, *points), radii, 0.1)


def measured(mask):
    return Annotations().measure(mask, 0)


@pytest.mark.parametrize("spacing", [SPACINGS[0], SPACINGS[1], SPACINGS[3], SPACINGS[4]])
@pytest.mark.parametrize("seed", range(100, 104))
def test_phantoms_are_measured_within_a_tenth_of_a_millimetre_and_four_points(seed, spacing):
    phantom = Narrowing(seed, spacing)
    found = measured(phantom.mask)
    ((lumen,), (lesion,)) = found.lumens, found.as_data()["lesions"]
    truth, is_inner = phantom.diameters_at(lumen.points)
    assert np.abs(lumen.diameters - truth)[is_inner].mean() < 0.1
    assert lesion["stenosis_percent"] == pytest.approx(phantom.percent, abs=4)
    assert lesion["reference_diameter"] == pytest.approx(phantom.diameter, abs=0.15)
    assert lesion["length"] == pytest.approx(0.8 * phantom.length, rel=0.3)
    assert lesion["stenosis_range"][0] < phantom.percent < lesion["stenosis_range"][1]


def test_a_bar_with_a_notch_gives_what_is_worked_out_on_paper():
    mask = np.zeros((60, 300), bool)
    mask[20:40] = True
    mask[20:25, 130:170] = mask[35:40, 130:170] = False
    found = measure(mask, pixel_mm=0.2)
    (lesion,) = found["lesions"]
    assert (found["unit"], found["calibration"], found["gaps"]) == ("mm", "typed", [])
    assert [lesion[key] for key in ("minimal_diameter", "reference_diameter")] == pytest.approx(
        [2, 4], abs=0.08
    )
    assert (lesion["stenosis_percent"], lesion["length"]) == pytest.approx((50, 8), abs=2)
    assert measure(mask)["unit"] == "px"


@pytest.mark.parametrize(("seed", "ndim"), [(100, 2), (101, 2), (102, 2), (100, 3), (101, 3)])
def test_a_healthy_tapering_tree_has_no_lesion(seed, ndim):
    assert measure(healthy_tree(seed, ndim))["lesions"] == []


@pytest.mark.parametrize("angle", [25, 50, 90])
def test_a_crossing_is_no_lesion(angle):
    reach = 30 * np.array([np.sin(np.radians(angle)), np.cos(np.radians(angle))])
    tubes = tube(1.6, (35, 3), (35, 67)), tube(1.3, 35 - reach, 35 + reach)
    assert measure(mask_of(FRAME, *tubes))["lesions"] == []


@BOTH
def test_the_reference_follows_a_taper_and_a_side_branch_hides_nothing(grid):
    trunk = narrowed(vessel(grid, [2.2, 0.9], (30, 5), (33, 35), (40, 65)), 0.5, 55, 12)
    side = curve([trunk[len(trunk) // 2 - 30, :-1], *at(grid, (10, 45))], [0.7, 0.5])
    (lesion,) = measure(mask_of(grid, trunk, side))["lesions"]
    assert lesion["stenosis_percent"] == pytest.approx(55, abs=4)
    assert lesion["reference_diameter"] == pytest.approx(3.1, abs=0.15)


@BOTH
def test_two_lesions_in_a_row_are_two(grid):
    trunk = narrowed(narrowed(vessel(grid, [1.8], (30, 3), (36, 67)), 0.4, 70, 9), 0.56, 45, 9)
    percents = [lesion["stenosis_percent"] for lesion in measure(mask_of(grid, trunk))["lesions"]]
    assert percents == pytest.approx([70, 45], abs=4)


def test_a_narrow_ostium_is_measured_against_the_vessel_beyond_it():
    artery = narrowed(vessel(VOLUME, [1.8, 1.8, 0.6], (30, 12), (34, 66)), 0.19, 55, 10)
    (lesion,) = measure(mask_of(VOLUME, artery, aorta=tube(9, (10, 30, 11), (60, 30, 11))))["lesions"]
    assert lesion["stenosis_percent"] == pytest.approx(55, abs=5)


@BOTH
def test_a_gap_is_reported_and_never_measured_across(grid):
    mask = mask_of(grid, vessel(grid, [1.6], (30, 5), (31, 30)), vessel(grid, [1.5, 0.5], (31, 38), (33, 65)))
    found = measure(mask)
    assert (found["lesions"], len(found["branches"])) == ([], 2)
    assert [(gap["kind"], round(gap["length"])) for gap in found["gaps"]] == [("gap", 5)]
    with pytest.raises(VesselsegError, match="may be an occlusion"):
        profile_at(measured(mask), *at(grid, (30, 10), (33, 60)) / grid.spacing)


@BOTH
@pytest.mark.parametrize(("radius", "kinds"), [(1.25, ["stop"]), (0.8, [])])
def test_a_vessel_that_stops_while_over_2_mm_wide_is_reported(grid, radius, kinds):
    found = measure(mask_of(grid, vessel(grid, [1.9, radius, radius], (30, 8), (36, 55))))
    assert [gap["kind"] for gap in found["gaps"]] == kinds


def test_a_lumen_of_one_pixel_is_said_to_be_too_narrow_and_a_segment_is_named():
    mask = mask_of(FRAME, narrowed(vessel(FRAME, [1], (20, 5), (50, 65)), 0.5, 85, 10))
    (lesion,) = measure((mask.mask > 0) * np.uint8(7), pixel_mm=0.2)["lesions"]
    assert (lesion["too_narrow"], lesion["segment"]) == (True, "segment 7")
    assert measure(mask.mask > 0, pixel_mm=0.2)["lesions"][0]["segment"] is None


@BOTH
def test_two_points_give_the_way_through_a_junction(grid):
    mask = mask_of(grid, vessel(grid, [2], (20, 5), (20, 65)), vessel(grid, [1], (20, 35), (60, 35)))
    profile = profile_at(measured(mask), *at(grid, (20, 10), (55, 35)) / grid.spacing)
    assert profile.along[-1] == pytest.approx(60, abs=2.5)
    assert profile.diameters[[0, -1]] == pytest.approx([4, 2], abs=0.25)


@pytest.mark.parametrize("angle", [0, 50])
def test_the_reformat_shows_a_bent_vessel_straight_and_round(angle):
    mask = mask_of(VOLUME, vessel(VOLUME, [2], (10, 10), (45, 30), (20, 60)))
    reformat = Reformat.along(profile_at(measured(mask), at(VOLUME, (45, 30))[0] / VOLUME.spacing))
    long, across = (
        picture(mask.mask, np.zeros_like(mask.mask), positions, (0, 2))[..., 0] > 127
        for positions in (reformat.straightened(angle), reformat.cross_section(30, angle))
    )
    assert long[np.abs(reformat.offsets) < 1.6].all()
    assert not long[np.abs(reformat.offsets) > 2.4].any()
    assert across.sum() * np.diff(reformat.offsets)[0] ** 2 == pytest.approx(4 * np.pi, rel=0.06)


@pytest.mark.parametrize("seed", range(12))
def test_any_mask_can_be_measured(seed):
    random = np.random.default_rng(seed)
    shape = tuple(random.integers(1, 30 if seed % 2 else 70, 2 + seed % 2).tolist())
    mask = random.random(shape) < random.choice([0, 0.01, 0.2, 0.6, 1])
    grid = Geometry(shape, tuple(random.uniform(0.2, 1.5, len(shape)).tolist()))
    found = measure(mask, Scan(np.zeros(shape), "volume" if seed % 2 else "frame", grid))
    assert bool(found["branches"]) == mask.any()
    assert np.isfinite([branch["mean_diameter"] for branch in found["branches"]]).all()


def test_the_six_healthy_asoca_trees_have_at_most_one_tight_lesion(data):
    trees = [measure(load_mask(path)) for path in (data / "ct/asoca_masks/reference").iterdir()]
    lesions = [lesion for tree in trees for lesion in tree["lesions"]]
    assert len(trees) == 6
    assert sum(one["stenosis_percent"] >= 50 and one["reference_diameter"] > 2 for one in lesions) <= 1
