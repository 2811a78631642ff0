import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from support.volumes import AXIS_ORDERS, stored_as

from napari_vesselseg.scan import Geometry, Scan
from napari_vesselseg.scan.geometry import AXIAL
from napari_vesselseg.scan.grids import axial_grid, bounding_box, resample
from napari_vesselseg.scan.tubes import half_chords

GRID = Geometry.placed((4, 5, 6), (2, 1, 0.5), (10, 20, 30), AXIAL, "test")
VALUES = np.arange(120, dtype=np.int16).reshape(4, 5, 6)


def test_an_index_maps_to_lps():
    assert GRID.to_world((1, 2, 3)).tolist() == [11.5, 22, 32]


@given(st.integers(0, 2**31))
def test_index_and_world_round_trip_on_oblique_grids(seed):
    random = np.random.default_rng(seed)
    grid = Geometry.placed(
        (4, 5, 6),
        random.uniform(0.2, 3, 3),
        random.normal(0, 99, 3),
        Rotation.random(rng=random).as_matrix(),
        "",
    )
    assert grid.to_index(grid.to_world((1, 2, 3))) == pytest.approx((1, 2, 3))


def test_every_axis_order_turns_upright_and_shares_one_axial_grid():
    wanted = axial_grid(GRID, 0.5)
    for order, signs in AXIS_ORDERS:
        values, grid = stored_as(VALUES, GRID, order, signs)
        transposition, flips = grid.upright()
        assert np.array_equal(np.flip(values.transpose(transposition), flips), VALUES)
        assert axial_grid(grid, 0.5) == wanted
        assert np.array_equal(resample(values, grid, GRID, nearest=True), VALUES)


def test_bounding_box():
    mask = np.zeros((9, 9, 9), bool)
    assert bounding_box(mask) is None
    mask[2, 0, 5] = mask[3, 4, 8] = True
    assert bounding_box(mask, 1) == (slice(1, 5), slice(0, 6), slice(4, 9))


@pytest.mark.parametrize(
    ("angles", "words"),
    [((-30, 20), "RAO 30, CRA 20"), ((24, -18.8), "LAO 24, CAU 19"), ((0, 0), "AP, CRA 0")],
)
def test_projection(angles, words):
    assert Scan(np.zeros((2, 2)), "frame", Geometry((2, 2)), angles_deg=angles).projection == words


def test_an_array_must_fit_its_geometry():
    with pytest.raises(ValueError, match="not a volume"):
        Scan(np.zeros((4, 5, 7)), "volume", GRID)


def test_a_tube_has_the_volume_of_a_capsule():
    tube = np.array([[5, 6, 7, 3], [14, 18, 7, 3]], float)  # 15 mm long
    inside = half_chords((50, 100, 80), (0.4, 0.25, 0.2), [tube]) > 0
    assert inside.sum() * 0.02 == pytest.approx(np.pi * 9 * 15 + 4 / 3 * np.pi * 27, rel=0.015)
