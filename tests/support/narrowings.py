"""Tubes with one narrowing whose every measure is known."""

import numpy as np
from scipy.spatial.distance import cdist

from napari_vesselseg.scan import Geometry
from napari_vesselseg.scan.geometry import AXIAL
from napari_vesselseg.scan.tubes import distance_along
from napari_vesselseg.simulate.shapes import curve, narrowed, unit, wander
from support.phantoms import mask_of

SPACINGS = [(0.15, 0.15), (0.2, 0.2), (0.28, 0.2), (0.25, 0.25, 0.25), (0.4, 0.3, 0.3), (0.6, 0.35, 0.35)]


def grid_of(spacing, side_mm=50):
    shape = tuple(int(side_mm / step) for step in spacing)
    if len(spacing) == 2:
        return Geometry(shape, spacing, "test")
    return Geometry.placed(shape, spacing, (5, 6, 7), AXIAL, "test")


class Narrowing:
    """1.5 to 5 mm wide, in any direction, bent, and narrowed by 30 to 80% over 8 to 14 mm."""

    def __init__(self, seed, spacing):
        random, ndim = np.random.default_rng(seed), len(spacing)
        self.diameter, self.percent, self.length = random.uniform((1.5, 30, 8), (5, 80, 14))
        heading = random.normal(size=ndim)
        way = 25 + np.outer([-20, 0, 20], heading / np.linalg.norm(heading))
        way[1] += random.uniform(-5, 5, ndim)
        self.tube = narrowed(curve(way, [self.diameter / 2], 0.05), 0.5, self.percent, self.length)
        self.minimal = self.diameter * (1 - self.percent / 100)
        self.mask = mask_of(grid_of(spacing), self.tube)

    def diameters_at(self, points):
        """The true ones, and which of the points lie clear of the ends."""
        rows = np.linalg.norm(points[:, None] - self.tube[:, :-1], axis=2).argmin(1)
        along = distance_along(self.tube[:, :-1])
        return 2 * self.tube[rows, -1], np.minimum(along, along[-1] - along)[rows] > self.diameter


def healthy_tree(seed, ndim, *, tangled=False):
    """A tapering trunk with branches that taper too. Only if `tangled` do they run over one another."""
    random = np.random.default_rng(seed)
    tubes = []

    def grow(start, heading, radius, length):
        tube = curve(wander(random, start, heading, length, 0.25), [radius, 0.75 * radius, 0.45])
        beyond, others = tube[24:], np.vstack([np.full((1, ndim + 1), -99), *tubes])
        if not tangled and (cdist(beyond[:, :-1], others[:, :-1]) < beyond[:, -1:] + others[:, -1]).any():
            return
        tubes.append(tube)
        for row in random.integers(len(tube) // 8, len(tube) * 3 // 4, 3 if radius > 1.1 else 0):
            aside = unit(random.normal(size=ndim))
            forward = unit(tube[row + 1, :-1] - tube[row, :-1])
            aside = unit(aside - forward * (aside @ forward)) * random.uniform(0.5, 1.6)
            grow(tube[row, :-1], forward + aside, tube[row, -1] * random.uniform(0.5, 0.9), 0.6 * length)

    grow(np.full(ndim, 20.0), np.ones(ndim), random.uniform(1.6, 2.4), 110 if ndim == 2 else 85)
    return mask_of(grid_of((0.25, 0.25), 128) if ndim == 2 else grid_of((0.6, 0.4, 0.4), 90), *tubes)
