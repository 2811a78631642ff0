import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from napari_vesselseg.scan import Geometry
from napari_vesselseg.simulate import random_angiogram, simulate_angiogram
from napari_vesselseg.simulate.ct import Anatomy, Protocol, expose
from napari_vesselseg.simulate.ct.canvas import GRID
from napari_vesselseg.simulate.ct.tissues import Tissue
from napari_vesselseg.simulate.shapes import curve, narrowed


def test_a_seed_fixes_the_scan(angiogram):
    assert np.array_equal(simulate_angiogram(0)[0].pixels, angiogram[0].pixels)
    assert not np.array_equal(simulate_angiogram(1)[1].mask, angiogram[1].mask)


def test_a_stenosis_has_its_percentage():
    radii = narrowed(curve([(0, 0), (0, 40)], [2], 0.1), 0.5, 60, 10)[:, -1]
    assert (radii.min(), radii[0]) == pytest.approx((0.8, 2), abs=0.01)


def test_a_cine_starts_without_contrast(cine):
    assert not cine[1].mask[0].any()
    assert cine[1].mask[3].any()


def test_both_ct_trees_start_at_the_aorta(ct):
    scan, truth = ct
    trees, count = ndimage.label(truth.mask == 2, np.ones((3, 3, 3)))
    sizes = np.sort(np.bincount(trees[trees > 0]))
    assert sizes[-2] > 10 * sizes[-3]  # a side branch may have an ostium of its own
    assert set(trees[ndimage.binary_dilation(truth.mask == 1)]) == set(range(count + 1))
    assert np.median(scan.pixels[truth.mask == 1]) == pytest.approx(430, abs=10)


def test_some_training_angiograms_have_no_contrast():
    masks = [random_angiogram(seed)[1].mask for seed in range(10, 15)]
    assert {mask.any() for mask in masks} == {True, False}


@pytest.mark.parametrize("floored", [False, True])
def test_an_artery_has_its_volume_and_place_on_an_oblique_grid(floored):
    rows = np.column_stack([curve([(-10, 0, 5), (10, 0, 5)], [2], 0.2), np.full(102, Tissue.CORONARY)])
    anatomy = Anatomy(np.full(GRID.shape, Tissue.FAT, np.uint8), rows.astype(np.float32))
    axes, spacing = Rotation.from_rotvec((0.3, 0.5, 0.2)).as_matrix(), np.array([0.7, 0.4, 0.5])
    grid = Geometry.placed((90, 90, 90), spacing, -45 * spacing @ axes, axes, "test")
    hu, mask = expose(anatomy, grid, Protocol(floored=floored), np.random.default_rng(0))
    assert (mask == 2).sum() * spacing.prod() == pytest.approx(np.pi * 4 * 20 + 4 / 3 * np.pi * 8, rel=0.05)
    assert grid.to_world(np.argwhere(mask).mean(0)) == pytest.approx((5, 0, 0), abs=0.1)
    assert np.median(hu) == pytest.approx(0 if floored else -85, abs=5)
