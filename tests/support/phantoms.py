"""Vessels whose every measure is known."""

import numpy as np
from scipy import ndimage

from napari_vesselseg.scan import Geometry, Scan, Segmentation
from napari_vesselseg.scan.geometry import AXIAL
from napari_vesselseg.scan.labels import CT_CLASSES
from napari_vesselseg.scan.tubes import half_chords

FLAT = Geometry((200, 240))
ANISOTROPIC = Geometry.placed((70, 150, 200), (0.8, 0.4, 0.3), (5, 6, 7), AXIAL, "test")


def tube(radius, *points):
    return np.array([[*point, radius] for point in points], float)


def drawn(grid, *tubes):
    return half_chords(grid.shape, grid.spacing, tubes) > 0


def mask_of(grid, *tubes, aorta=None):
    mask = drawn(grid, *tubes).astype(np.uint8)
    if grid.ndim == 2:
        return Segmentation(mask * 255, "frame", grid)
    mask *= 2
    if aorta is not None:
        mask[drawn(grid, aorta)] = 1
    return Segmentation(mask, "volume", grid, dict(CT_CLASSES))


def scan_of(grid, *tubes, seed=0):
    noise = np.random.default_rng(seed).standard_normal(grid.shape)
    if grid.ndim == 2:
        light = 180 * np.exp(-0.07 * half_chords(grid.shape, grid.spacing, tubes) / grid.spacing[0])
        return Scan((ndimage.gaussian_filter(light, 0.7) + 2 * noise).astype(np.uint8), "frame", grid)
    hu = ndimage.gaussian_filter(np.where(drawn(grid, *tubes), 420.0, -60.0), 0.35 / grid.spacing)
    return Scan((hu + 20 * noise).astype(np.int16), "volume", grid)


class Faulty:
    """A tree, and a mask of it with a break, a false branch and a missed one. Clicks are array indices."""

    def __init__(self, grid):
        self.grid = grid
        flat = grid.ndim == 2

        def at(down, right):
            return (down, right) if flat else (20 + down / 12, down / 4, right / 4)

        size = 1 if flat else 0.3
        aorta = None if flat else tube(7, (8, 25, 5), (48, 25, 5))
        real, false = tube(3.5 * size, at(100, 90), at(165, 130)), tube(3 * size, at(100, 190), at(40, 200))
        trunk = tube(5 * size, at(100, 20), at(100, 225))
        parts = tube(5 * size, at(100, 20), at(100, 125)), tube(5 * size, at(100, 160), at(100, 225))
        self.truth, self.mask = (
            mask_of(grid, trunk, real, aorta=aorta),
            mask_of(grid, *parts, false, aorta=aorta),
        )
        self.scan = scan_of(grid, trunk, real, *([] if flat else [aorta]))
        clicks = np.rint(
            [at(100, 122), at(100, 163), at(100, 90), at(165, 130), at(60, 197)] / grid.spacing
        ).astype(int)
        self.join, self.add, self.remove = clicks[:2], clicks[2:4], clicks[4]
