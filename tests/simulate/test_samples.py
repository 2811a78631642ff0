import numpy as np
import pytest
from scipy import ndimage

from napari_vesselseg.simulate import simulate_angiogram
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
    assert count == 2
    assert set(trees[ndimage.binary_dilation(truth.mask == 1)]) == {0, 1, 2}
    assert np.median(scan.pixels[truth.mask == 1]) == pytest.approx(430, abs=10)
