import numpy as np
import pytest
from scipy import ndimage
from support.phantoms import ANISOTROPIC, FLAT, Faulty, drawn, mask_of, scan_of, tube
from support.volumes import dice

from napari_vesselseg import Geometry, Scan, Segmentation, VesselsegError, add_vessel, remove_branch
from napari_vesselseg.editing.api import NoContrastWarning
from napari_vesselseg.editing.branches import name_branch
from napari_vesselseg.editing.brushes import brush, change_width
from napari_vesselseg.editing.edit import Subject
from napari_vesselseg.scan.geometry import AXIAL
from napari_vesselseg.simulate import angiogram as xray
from napari_vesselseg.simulate.shapes import curve, narrowed

pytestmark = pytest.mark.filterwarnings("error::napari_vesselseg.editing.api.NoContrastWarning")
GRIDS = pytest.mark.parametrize("grid", [FLAT, ANISOTROPIC], ids=["frame", "ct"])


def subject(mask):
    return Subject(mask.mask, mask.mask.copy(), mask.geometry, mask.classes)


def applied(subject, edit):
    subject.mask[edit.at] = edit.values
    return subject.mask


@GRIDS
def test_add_vessel_joins_a_break_and_leaves_its_input_alone(grid):
    phantom = Faulty(grid)
    before = phantom.mask.mask.copy()
    joined = add_vessel(phantom.scan, phantom.mask.mask, *phantom.join)
    gap = (..., slice(phantom.join[0][-1], phantom.join[1][-1]))
    assert dice(joined[gap], phantom.truth.mask[gap]) > 0.8
    assert set(joined[joined > before]) == {before.max()}
    assert np.array_equal(phantom.mask.mask, before)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int32])
def test_the_path_follows_a_bend_and_the_mask_keeps_its_type_and_value(dtype):
    bend = curve([(150, 30), (90, 70), (85, 130), (150, 180)], [5, 3])
    mask = drawn(FLAT, bend[:20]).astype(dtype)
    added = add_vessel(scan_of(FLAT, bend), mask, (151, 32), (149, 181))
    assert (added.dtype, added.max()) == (dtype, 1)
    assert dice(added, drawn(FLAT, bend)) > 0.88


def test_probabilities_choose_between_two_equal_ways():
    ways = [curve([(100, 40), (100 + side, 120), (100, 200)], [4]) for side in (-30, 30)]
    for way in ways:
        hint = Segmentation(
            np.zeros(FLAT.shape, np.uint8), "frame", FLAT, probability=drawn(FLAT, way) * np.float16(0.4)
        )
        assert dice(add_vessel(scan_of(FLAT, *ways), hint, (100, 40), (100, 200)), drawn(FLAT, way)) > 0.8


@pytest.mark.parametrize("seed", range(4))
def test_a_stenosis_of_80_percent_survives_on_xray(seed):
    random, grid = np.random.default_rng(seed), Geometry((512, 512), (0.28, 0.28))
    pixels, mask = xray.expose(
        random, [narrowed(curve([(70.1, 20), (70.1, 120)], [1.9], 0.1), 0.5, 80, 10)], xray.background(random)
    )
    mask[:, 215:285] = 0
    widths = (add_vessel(Scan(pixels, "frame", grid), mask, (250, 205), (250, 295)) > 0).sum(0)
    assert 100 * (1 - widths[215:285].min() * 0.28 / 3.8) == pytest.approx(80, abs=10)


def test_a_stenosis_of_80_percent_survives_in_ct():
    grid = Geometry.placed((50, 60, 200), (0.4, 0.3, 0.3), (0, 0, 0), AXIAL, "test")
    vessel = narrowed(curve([(10, 9, 2), (10, 9, 58)], [2.2], 0.1), 0.5, 80, 10)
    mask = mask_of(grid, vessel).mask
    mask[..., 70:130] = 0
    areas = (add_vessel(scan_of(grid, vessel), mask, (25, 30, 62), (25, 30, 138)) > 0).sum((0, 1)) * 0.12
    assert 100 * (1 - np.sqrt(areas[70:130].min() / np.pi) / 2.2) == pytest.approx(80, abs=10)


@GRIDS
def test_an_occlusion_is_never_made_to_look_healthy(grid):
    points = [(100, x) if grid is FLAT else (28, 30, x / 4) for x in (20, 100, 140, 220)]
    stumps = [tube(5 if grid is FLAT else 1.5, *ends) for ends in (points[:2], points[2:])]
    mask, clicks = mask_of(grid, *stumps).mask, np.array(points[1:3]) / grid.spacing
    with pytest.warns(NoContrastWarning, match="may be an occlusion"):
        joined = add_vessel(scan_of(grid, *stumps), mask, *clicks)
    assert ndimage.label(joined, np.ones((3,) * grid.ndim))[1] == 1
    assert np.count_nonzero(joined[..., round(clicks[:, -1].mean())]) <= 3


def test_in_a_cine_one_frame_changes():
    phantom = Faulty(FLAT)
    scan, mask = Scan(np.stack([phantom.scan.pixels] * 3), "cine", FLAT), np.stack([phantom.mask.mask] * 3)
    assert (add_vessel(scan, mask, (1, *phantom.join[0]), (1, *phantom.join[1])) != mask).any(
        (1, 2)
    ).tolist() == [False, True, False]
    with pytest.raises(VesselsegError, match="one frame"):
        add_vessel(scan, mask, (0, *phantom.join[0]), (1, *phantom.join[1]))


@pytest.mark.parametrize(
    ("point", "cause"), [((5, 5), "not on the mask"), ((-3, 5), "not within"), ((1, 2, 3), "not within")]
)
def test_a_bad_click_gets_a_sentence(point, cause):
    phantom = Faulty(FLAT)
    with pytest.raises(VesselsegError, match=cause):
        remove_branch(phantom.scan, phantom.mask.mask, point)


@GRIDS
@pytest.mark.parametrize("slant", [0, 40])
def test_remove_branch_takes_what_hangs_from_it_and_leaves_a_smooth_wall(grid, slant):
    def at(down, right):
        return (down, right) if grid is FLAT else (20 + right / 20, down / 4, right / 4)

    size = 1 if grid is FLAT else 0.3
    trunk = tube(6 * size, at(150, 10), at(158, 230))
    fork = at(90, 110 + slant)
    twigs = [
        tube(4 * size, at(153, 110), fork),
        tube(3 * size, fork, at(40, 80 + slant)),
        tube(3 * size, fork, at(40, 150 + slant)),
    ]
    click = np.array(at(120, 110 + slant / 2)) / grid.spacing
    left, wanted = (
        remove_branch(scan_of(grid, trunk), mask_of(grid, trunk, *twigs).mask, click) > 0,
        drawn(grid, trunk),
    )
    assert not (left & ~ndimage.binary_dilation(wanted, np.ones((3,) * grid.ndim))).any()
    assert not (ndimage.binary_erosion(wanted) & ~left).any()
    assert dice(left, wanted) > 0.985


def test_a_loose_piece_goes_whole():
    trunk, loose = tube(7, (150, 10), (150, 230)), [tube(2, (30, 30), (30, 70)), tube(2, (30, 50), (50, 50))]
    assert np.array_equal(
        remove_branch(scan_of(FLAT, trunk), mask_of(FLAT, trunk, *loose).mask, (28, 35)) > 0,
        drawn(FLAT, trunk),
    )


def test_in_ct_the_side_away_from_the_aorta_goes_and_the_aorta_stays():
    phantom = Faulty(ANISOTROPIC)
    left = remove_branch(phantom.scan, phantom.truth.mask, (35, 62, 55))
    assert np.array_equal(left, phantom.truth.mask * (phantom.truth.mask == 1))


def test_the_brush_is_a_ball_in_millimetres():
    empty = subject(mask_of(ANISOTROPIC))
    edit = brush(empty, (35, 75, 100), 10)
    assert len(edit.indices) * ANISOTROPIC.spacing.prod() == pytest.approx(4 / 3 * np.pi * 125, rel=0.03)
    assert set(edit.values) == {2}


@GRIDS
def test_narrowing_is_local_and_never_cuts(grid):
    phantom = Faulty(grid)
    work, click = subject(phantom.truth), phantom.join[1]
    for _ in range(8):
        applied(work, change_width(work, click, 8 * grid.spacing[-1], wider=False))
    assert np.count_nonzero(work.mask[..., click[-1]]) == 1
    assert ndimage.label(work.mask, np.ones((3,) * grid.ndim))[1] == 1
    assert np.array_equal(work.mask[..., : click[-1] - 9], phantom.truth.mask[..., : click[-1] - 9])


def test_one_click_gives_a_branch_or_an_aorta_another_class():
    phantom = Faulty(ANISOTROPIC)
    work = subject(phantom.truth)
    named = applied(work, name_branch(work, phantom.add[1], 1))
    assert (named[tuple(phantom.add[1])], named[tuple(phantom.join[1])]) == (1, 2)
    assert applied(work, name_branch(work, (15, 62, 16), 2))[55, 62, 16] == 2
