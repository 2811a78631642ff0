import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import euler_number
from support.phantoms import ANISOTROPIC, FLAT, mask_of, tube

from napari_vesselseg import Geometry, Segmentation, centreline
from napari_vesselseg.analysis.thinning import thin
from napari_vesselseg.analysis.voxels import Voxels, deepest


@pytest.mark.parametrize("radius", [1, 1.5, 2.5])
@pytest.mark.parametrize("end", [(48, 10, 10), (10, 10, 50), (34, 42, 40)])
def test_a_tube_has_its_length_and_radius_on_anisotropic_voxels(radius, end):
    start = (10.2, 10.1, 10.1)
    (branch,) = centreline(mask_of(ANISOTROPIC, tube(radius, start, end))).branches
    assert branch.length == pytest.approx(np.linalg.norm(np.subtract(end, start)), abs=1.7)
    assert branch.radius == pytest.approx(radius, abs=0.12)


@pytest.mark.parametrize("degrees", [0, 22, 45, 70])
def test_a_line_in_pixels_is_not_lengthened_by_its_stairs(degrees):
    end = (20 + 160 * np.sin(np.radians(degrees)), 20 + 160 * np.cos(np.radians(degrees)))
    (branch,) = centreline(mask_of(FLAT, tube(4.5, (20, 20), end))).branches
    assert (branch.length, branch.radius) == pytest.approx((160, 4.5), rel=0.03)


def test_a_ring_is_one_branch_with_no_ends():
    angles = np.linspace(0, 2 * np.pi, 200)
    line = centreline(
        mask_of(FLAT, tube(4, *zip(100 + 60 * np.sin(angles), 100 + 60 * np.cos(angles), strict=True)))
    )
    assert (len(line.branches), line.ends, line.junctions) == (1, [], [])
    assert line.length == pytest.approx(2 * np.pi * 60, rel=0.01)


def test_a_crossing_is_one_junction():
    line = centreline(mask_of(FLAT, tube(4, (100, 20), (100, 200)), tube(4, (20, 110), (180, 111))))
    assert (len(line.branches), len(line.ends), len(line.junctions)) == (4, 4, 1)


def test_pruning_a_spur_joins_its_parent_again():
    mask = mask_of(FLAT, tube(4, (100, 20), (100, 200)), tube(2, (100, 110), (120, 110)))
    assert len(centreline(mask).branches) == 3
    (branch,) = centreline(mask, spur=25).branches
    assert branch.length == pytest.approx(180, abs=4)


def test_a_ct_tree_is_rooted_at_the_aorta_even_at_its_thin_end():
    trunk = np.array([(28, 30, 10, 1.2), (28, 30, 35, 1.5), (28, 50, 52, 2.5)])
    parts = trunk, tube(1, (28, 30, 35), (40, 12, 50)), tube(1, (6, 50, 20), (6, 50, 40))
    line = centreline(mask_of(ANISOTROPIC, *parts, aorta=tube(7, (8, 30, 8), (48, 30, 8))))
    (piece,) = line.rooted
    first, *others = (branch for branch in line.branches if branch.piece == piece)
    assert len(line.roots) == 2
    assert first.points[0] == pytest.approx((28, 30, 15), abs=2)
    assert [(line.branches[branch.parent], branch.start) for branch in others] == [(first, first.end)] * 2


@pytest.mark.parametrize("sides", [(2, 2), (4, 4), (2, 6), (1, 2), (6, 6)])
@pytest.mark.parametrize("axis", range(3))
def test_even_bars_keep_their_centreline(sides, axis):
    bar = np.pad(np.moveaxis(np.ones((40, *sides), np.uint8), 0, axis), 2)
    assert centreline(Segmentation(bar, "volume", Geometry(bar.shape))).length >= 39 - max(sides) - 1


@given(st.integers(0, 2**31), st.sampled_from([(60, 60), (16, 18, 20)]), st.floats(0.3, 1.5))
def test_thinning_keeps_the_topology_and_every_piece_a_branch(seed, shape, blur):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), blur)
    mask, corners = field > 0.6 * field.std(), np.ones((3,) * len(shape))
    thinned = np.zeros(shape, bool)
    thinned[thin(Voxels.of(mask, np.ones(len(shape)))).at] = True
    pieces = ndimage.label(mask, corners)[1]
    assert ndimage.label(thinned, corners)[1] == pieces
    assert euler_number(thinned) == euler_number(mask)
    line = centreline(
        Segmentation(mask.astype(np.uint8), "frame" if len(shape) == 2 else "volume", Geometry(shape))
    )
    assert len({branch.piece for branch in line.branches}) == pieces
    assert (line.radii > 0).all()


@pytest.mark.parametrize("wide", [5, 4.3593506496206])  # the second's square rounds two ways
def test_a_point_belongs_to_the_ball_that_holds_it_most_deeply(wide):
    centres, queries = np.array([(0.0, 0), (0, 6)]), np.array([(0, 3.5), (0, 5.5)])
    assert deepest(centres, np.array([wide, 1]), queries).tolist() == [0, 1]
