"""The coronary arteries, their disease, and the veins beside them."""

import numpy as np

from napari_vesselseg.scan import Array
from napari_vesselseg.scan.tubes import distance_along
from napari_vesselseg.simulate.ct.canvas import Canvas, distance_to
from napari_vesselseg.simulate.ct.heart import Heart
from napari_vesselseg.simulate.ct.tissues import Tissue, Tubes
from napari_vesselseg.simulate.shapes import Waypoints, coil, curve, narrowed, unit, wander

_LEFT_MAIN = ((5, 4, 8), (9, 6, 18))
_ANTERIOR = ((9, -8, 39), (3, -32, 47), (-17, -53, 58))
_CIRCUMFLEX = ((2, 17, 34), (-16, 28, 46), (-42, 26, 36), (-55, 15, 15))
_RIGHT = ((5, -29, -13), (-12, -36, -27), (-38, -29, -31), (-55, -10, -14), (-56, 2, 6), (-60, -28, 36))
_SINUS = ((0, 22, 42), (-35, 32, 32), (-45, 20, 0), (-38, 8, -18))
_MIDDLE = np.array([-20, -5, 15])
_STEP_MM = 0.4


def grow_coronaries(canvas: Canvas, heart: Heart, tubes: Tubes, *, diseased: bool) -> None:
    """Without `diseased`, there is one narrowing, of 50%, in the anterior descending artery."""
    random, near, between = canvas.random, canvas.near, canvas.random.uniform
    fork, leaving = near((10, 6, 26), 2), between(0, 5)
    courses = [
        [*_LEFT_MAIN, fork, *(near(point, 3.5) for point in _ANTERIOR), heart.apex],
        [*_LEFT_MAIN, fork, *(near(point, 3.5) for point in _CIRCUMFLEX[: random.integers(3, 5)])],
        [(3 + leaving, -8, -1), near((7 + leaving, -21, -4), 2), *(near(point, 3.5) for point in _RIGHT)],
    ]
    arteries = []
    for course, radius in zip(courses, (2.2, 1.9, 2.1), strict=True):
        trunk = _laid(canvas, heart, course, [radius * between(0.7, 1.2), between(0.6, 1.1)], free_mm=26)
        trunk[:, 3] *= 1 + between(0.1, 0.8) * np.exp(
            -((distance_along(trunk[:, :3]) / 12) ** 2)
        )  # the ostium
        arteries.append(trunk)
        for row in trunk[random.integers(60, len(trunk) - 20, random.integers(3, 7) if diseased else 2)]:
            way = wander(random, row[:3], near(unit(heart.apex - row[:3]), 0.6), between(22, 70), 0.25)
            arteries.append(_laid(canvas, heart, way, [min(row[3], between(0.8, 1.5)), 0.55], free_mm=8))
        beside = trunk[90::45, :3] + unit(random.normal(size=3)) * between(4, 8)
        tubes[Tissue.VEIN].append(
            _laid(canvas, heart, beside, [between(1, 2.5), between(0.8, 2.5)], free_mm=1)
        )
    tubes[Tissue.VEIN].append(_laid(canvas, heart, [near(point, 3) for point in _SINUS], [2, 5], free_mm=1))
    sleeve = between(0.4, 1.9)
    tubes[Tissue.FAT] += [artery[::2] + np.array([0, 0, 0, sleeve]) for artery in arteries]
    if diseased:
        burden = random.choice([0.2, 1, 2.5])
        tubes[Tissue.CORONARY] += [
            piece for artery in arteries for piece in _with_disease(random, artery, burden, tubes)
        ]
    else:
        tubes[Tissue.CORONARY] += [narrowed(arteries[0], 0.35, 50, 9), *arteries[1:]]


def _laid(canvas: Canvas, heart: Heart, way: Waypoints, radii: list[float], free_mm: float) -> Array:
    """A winding tube through `way`, settled on the heart after its first `free_mm`."""
    rows = curve(way, radii, 5)
    points, random = rows[:, :3], canvas.random
    hold = np.minimum(np.arange(len(points)) * 5 / free_mm, 1)[:, None] ** 3
    points += hold * random.normal(0, random.uniform(0.3, 1.8), points.shape)
    height = rows[:, 3] + random.uniform(0, 3.5)
    for _ in range(14):
        slope = np.column_stack(
            [
                distance_to(heart.surface, points + 2 * step) - distance_to(heart.surface, points - 2 * step)
                for step in np.eye(3)
            ]
        )
        slope += 0.002 * (points - _MIDDLE)  # far from a pipe, its distance is flat
        gap = (distance_to(heart.surface, points) - height).clip(-8, 8)[:, None]
        points -= 0.5 * hold * gap * slope / (np.linalg.norm(slope, axis=1, keepdims=True) + 1e-6)
    points[1:-1] = 0.6 * points[1:-1] + 0.2 * (points[2:] + points[:-2])
    return curve(points, rows[:, 3], _STEP_MM)


def _with_disease(random: np.random.Generator, artery: Array, burden: float, tubes: Tubes) -> list[Array]:
    """The artery's open stretches. Its plaque, calcium and stents go into `tubes`."""
    along, between = distance_along(artery[:, :3]), random.uniform
    is_open = np.ones(len(artery), bool)
    for _ in range(random.poisson(burden * along[-1] / 130)):
        share, length = between(0.12, 0.85), between(5, 18)
        within = np.abs(along - share * along[-1]) < length / 2
        stretch = artery[within]
        kind = random.choice(["soft", "calcified", "stent", "occlusion"], p=[0.4, 0.44, 0.11, 0.05])
        if kind == "stent":
            tubes[Tissue.METAL].append(coil(stretch + np.array([0, 0, 0, 0.2]), 1.3, 0.12))
            continue
        tubes[Tissue.PLAQUE].append(stretch)
        if kind == "calcified":
            middle = stretch[len(stretch) // 4 : -len(stretch) // 4]
            offset = unit(random.normal(size=3)) * between(0.8, 1.2)
            tubes[Tissue.CALCIUM].append(
                np.column_stack([middle[:, :3] + offset * middle[:, 3:], middle[:, 3] * between(0.35, 0.8)])
            )
        is_open &= ~within | (kind != "occlusion")
        artery = narrowed(artery, share, between(10, 80 if kind == "soft" else 60), length)
    pieces = np.split(np.arange(len(artery)), np.flatnonzero(np.diff(is_open)) + 1)
    return [artery[rows] for rows in pieces if is_open[rows[0]]]
