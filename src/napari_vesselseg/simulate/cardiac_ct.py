"""A contrast cardiac CT. Points are (up, back, left) in millimetres from the aortic root."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from napari_vesselseg.scan import Array, Geometry, Scan, Segmentation
from napari_vesselseg.scan.geometry import AXIAL
from napari_vesselseg.scan.labels import AORTA, CORONARY, CT_CLASSES
from napari_vesselseg.scan.tubes import half_chords
from napari_vesselseg.simulate.shapes import curve, narrowed, wander

_CORNER, _EXTENT = np.array([-72.0, -72.0, -62.0]), np.array([132.0, 160.0, 158.0])
_LUNG, _FAT, _MUSCLE, _RIGHT_BLOOD, _BLOOD = -820, -85, 95, 150, 430
_LONG_AXIS = (-0.35, -0.7, 0.6)
_ARTERIES = (  # waypoints, and the radius at the ostium
    (((6, 4, 8), (8, 6, 17), (9, 6, 25), (9, -8, 39), (3, -32, 47), (-17, -53, 58), (-42, -46, 70)), 2.2),
    (((6, 4, 8), (9, 6, 25), (2, 17, 34), (-16, 28, 46), (-42, 26, 36), (-55, 15, 15)), 1.9),
    (
        (
            (3, -8, -1),
            (7, -20, -4),
            (5, -29, -13),
            (-12, -36, -27),
            (-38, -29, -31),
            (-55, -10, -14),
            (-58, 0, 6),
        ),
        2.0,
    ),
)


@dataclass(frozen=True)
class _Ellipsoid:
    centre: tuple[float, float, float]
    radii: tuple[float, float, float]
    long_axis: tuple[float, float, float]

    def distance(self, up: Array, back: Array, left: Array) -> Array:
        """Roughly the signed distance to the surface, and exactly zero on it."""
        frame = np.linalg.qr(np.column_stack([self.long_axis, (0.01, 1, 0), (1, 0, 0.02)]))[0]
        offsets = [p - c for p, c in zip((up, back, left), self.centre, strict=True)]
        weights = (frame / self.radii).T.tolist()
        level = np.sqrt(
            sum((w[0] * offsets[0] + w[1] * offsets[1] + w[2] * offsets[2]) ** 2 for w in weights)
        )
        distance: Array = (level - 1) * min(self.radii)
        return distance


_MYOCARDIUM = _Ellipsoid((-26, -7, 39), (52, 33, 33), _LONG_AXIS)
_LEFT_VENTRICLE = _Ellipsoid((-24, -3, 35), (42, 21, 21), _LONG_AXIS)
_LEFT_ATRIUM = _Ellipsoid((-4, 35, 2), (32, 18, 23), (0, 0, 1))
_RIGHT_ATRIUM = _Ellipsoid((-20, 0, -29), (32, 25, 21), (1, 0, 0))
_RIGHT_VENTRICLE = _Ellipsoid((-30, -29, 10), (43, 22, 24), (-0.15, -0.45, 0.9))
_PERICARDIUM = _Ellipsoid((-12, -2, 16), (82, 62, 72), (-0.2, -0.4, 0.9))
_OUTSIDE = (_MYOCARDIUM, _LEFT_ATRIUM, _RIGHT_ATRIUM, _RIGHT_VENTRICLE)


class _Canvas:
    def __init__(self, spacing_mm: ArrayLike) -> None:
        self.spacing = np.asarray(spacing_mm, float)
        self.shape = tuple(int(side) for side in _EXTENT / self.spacing)
        steps = zip(self.shape, self.spacing, _CORNER, strict=True)
        self.points = np.ix_(
            *((np.arange(side) * step + low).astype(np.float32) for side, step, low in steps)
        )

    def solid(self, shape: _Ellipsoid, margin: float = 0) -> Array:
        return shape.distance(*self.points) < margin

    def tubes(self, tubes: Iterable[Array], margin: float = 0) -> Array:
        return (
            half_chords(self.shape, self.spacing, (tube + np.append(-_CORNER, margin) for tube in tubes)) > 0
        )

    def pipe(self, waypoints: ArrayLike, radii: ArrayLike, margin: float = 0) -> Array:
        return self.tubes([curve(waypoints, radii, 3)], margin)


def simulate_ct(seed: int = 0, spacing_mm: ArrayLike = (0.8, 0.7, 0.7)) -> tuple[Scan, Segmentation]:
    """A heart in fat and lung, with three coronary arteries, their branches and one stenosis of 50%."""
    random, canvas = np.random.default_rng(seed), _Canvas(spacing_mm)
    arteries = _coronary_tree(random)
    hu = _chambers(canvas)
    lumen = canvas.tubes(arteries)
    hu[canvas.tubes(arteries, 1.2) & (hu != _MUSCLE)] = _FAT
    hu[lumen] = 0.95 * _BLOOD
    aorta = canvas.pipe([(3, 0, -1), (13, 0, -5), (32, 0, -12), (70, 5, -9)], [12, 14, 16, 16])
    aorta |= canvas.pipe([(70, 64, 22), (0, 68, 22), (-80, 62, 14)], [12])
    hu[aorta] = _BLOOD

    grain = random.standard_normal(canvas.shape, np.float32) * 90
    pixels = ndimage.gaussian_filter(hu + grain, 0.45 / canvas.spacing, truncate=2).round().astype(np.int16)
    mask = np.where(aorta, AORTA, lumen * np.uint8(CORONARY)).astype(np.uint8)
    grid = Geometry.placed(canvas.shape, canvas.spacing, _CORNER[::-1], AXIAL, "simulated")
    truth = Segmentation(mask, "volume", grid, dict(CT_CLASSES), name="truth")
    return Scan(pixels, "volume", grid, "simulated CT"), truth


def _chambers(canvas: _Canvas) -> Array:
    _, back, left = canvas.points
    hu = np.full(canvas.shape, _LUNG, np.float32)
    hu[canvas.solid(_PERICARDIUM) | (np.abs(left - 6) < 36)] = _FAT
    hu[:, (back < -66 + 0.002 * left**2)[0]] = 50  # the chest wall
    hu[canvas.solid(_RIGHT_VENTRICLE, 2)] = _MUSCLE
    hu[canvas.solid(_RIGHT_ATRIUM) | canvas.solid(_RIGHT_VENTRICLE)] = _RIGHT_BLOOD
    hu[canvas.pipe([(-5, 6, -32), (70, 8, -38)], [9])] = 1.6 * _RIGHT_BLOOD  # the superior vena cava
    trunk = [
        (-22, -30, 5),
        (0, -30, 14),
        (16, -22, 22),
        (32, -6, 23),
        (41, 22, 16),
        (36, 30, -15),
        (32, 28, -50),
    ]
    hu[canvas.pipe(trunk, [15, 12, 12, 10, 8])] = 1.2 * _RIGHT_BLOOD  # the pulmonary artery
    hu[canvas.solid(_MYOCARDIUM)] = _MUSCLE
    hu[canvas.solid(_LEFT_ATRIUM) | canvas.solid(_LEFT_VENTRICLE)] = 0.92 * _BLOOD
    hu[canvas.pipe([(-8, 0, 5), (-14, 1, 14), (-24, -5, 35)], [10, 12])] = 0.95 * _BLOOD  # the outflow tract
    return hu


def _coronary_tree(random: np.random.Generator) -> list[Array]:
    apex = np.add(_MYOCARDIUM.centre, np.multiply(_LONG_AXIS, 52))
    tubes = []
    for index, (course, radius) in enumerate(_ARTERIES):
        waypoints = np.array(course, float)
        waypoints[3:] += random.normal(0, 2, waypoints[3:].shape)
        trunk = _on_the_heart(curve(waypoints, [radius, 0.75 * radius, 0.8]), free_mm=24)
        tubes.append(trunk if index else narrowed(trunk, 0.42, 50, 9))
        for share in (0.35, 0.6):
            start = trunk[int(share * len(trunk))]
            heading = (apex - start[:3]) / 60 + ((-0.6, 0.8, 0.8) if index == 0 else (0, 0, 0))
            way = wander(random, start[:3], heading, 38, 0.12)
            tubes.append(_on_the_heart(curve(way, [0.75 * start[3], 0.7]), free_mm=8))
    return tubes


def _on_the_heart(tube: Array, free_mm: float) -> Array:
    """The tube settled onto the heart's surface, but for its first `free_mm`."""

    def height(points: Array) -> Array:
        heights: Array = np.min([part.distance(*points.T) for part in _OUTSIDE], 0)
        return heights

    points = tube[::8, :3].copy()
    hold = np.minimum(np.arange(len(points)) * 4 / free_mm, 1)[:, None] ** 3
    for _ in range(10):
        slope = np.column_stack([height(points + step) - height(points - step) for step in np.eye(3)])
        slope /= np.linalg.norm(slope, axis=1, keepdims=True)
        points -= 0.5 * hold * slope * (height(points) - tube[::8, 3] - 2)[:, None]
        points[1:-1] = 0.8 * points[1:-1] + 0.1 * (points[2:] + points[:-2])
    return curve(points, tube[::8, 3])
