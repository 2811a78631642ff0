"""All that surrounds the heart: much of it bright or thin, and none of it coronary."""

import numpy as np

from napari_vesselseg.scan import Array
from napari_vesselseg.simulate.ct.canvas import Canvas, distance_to, overlap, union
from napari_vesselseg.simulate.ct.heart import Heart
from napari_vesselseg.simulate.ct.tissues import Tissue, Tubes
from napari_vesselseg.simulate.shapes import Waypoints, curve, unit, wander


def paint_chest(canvas: Canvas, heart: Heart, tubes: Tubes) -> None:
    near, between, paint, outline = canvas.near, canvas.random.uniform, canvas.paint, heart.outline
    up, back, left = canvas.up, canvas.back, canvas.left
    lumps = canvas.noise(22)
    spine = near((0, heart.aorta[len(heart.aorta) * 3 // 5, 1] + 18, -6), 3)
    front, bend = between(-80, -58), between(0.001, 0.003)
    before = back - front - bend * left**2 - 0.004 * np.maximum(up, 0) ** 2
    behind = spine[1] + 45 - 0.004 * (np.abs(left - spine[2]) - 45) ** 2 - back
    inner = union(before, behind, between(95, 135) - np.abs(left - 8) - 0.004 * (back - 20) ** 2)
    wall = np.where(outline < 12, overlap(inner, 3 - outline), inner)  # it gives way to the heart
    belly = canvas.ellipsoid(near((-150, 0, -30), 7), (between(80, 100), 120, 135)) + 2 * lumps

    paint(
        Tissue.FAT,
        union(
            outline - between(3, 11) + lumps, wall - 3, np.abs(left - 4) - between(8, 28) + 3 * lumps, belly
        ),
    )
    paint(Tissue.MUSCLE, overlap(wall + 2 + lumps, -between(15, 35) - wall + 3 * lumps))
    organs = overlap(belly + 2, 3 - outline, -wall, back - spine[1] + 45 - np.abs(left - spine[2]))
    paint(Tissue.LIVER, overlap(organs, 25 * canvas.noise(70) + 0.25 * left - 12))
    paint(Tissue.MUSCLE, overlap(belly, 12 * canvas.noise(25) + 4), [Tissue.FAT])
    gullet = [
        near((125, spine[1] - 28, 0), 3),
        near((0, spine[1] - 26, -2), 3),
        near((-95, spine[1] - 45, 12), 4),
    ]
    paint(Tissue.MUSCLE, canvas.pipe(gullet, [between(5, 9)]) + lumps)
    carina = near((58, 42, -4), 3)
    airways: list[Waypoints] = [
        [(130, 32, -6), carina],
        [carina, near((40, 42, -42), 3)],
        [carina, near((30, 52, 38), 3)],
    ]
    paint(
        Tissue.LUNG,
        union(*(canvas.pipe(way, [radius]) for way, radius in zip(airways, (8, 6, 5.5), strict=True))),
    )
    _paint_bones(canvas, wall, spine, 3 - outline)
    _paint_clutter(canvas, outline, wall)
    _thin_vessels(canvas, heart, wall, tubes)
    for side in (-1, 1):  # the internal mammary arteries and veins
        way: Waypoints = [
            (h, front + 1 + 0.004 * max(h, 0) ** 2 + between(-1, 2), side * between(20, 27))
            for h in range(-90, 121, 30)
        ]
        tubes[Tissue.ARTERY].append(curve(way, [between(0.9, 1.6)]))
        tubes[Tissue.VEIN].append(curve(np.add(way, (0, 0, -4 * side)), [between(1, 1.8)]))
    tubes[Tissue.VEIN].append(
        curve([near((h, spine[1] - 18, spine[2] - 8), 1.5) for h in (-120, -40, 55)], [2, 4], 1)
    )
    for row in heart.aorta[len(heart.aorta) * 2 // 5 :: 12]:  # intercostal arteries
        for side in (-1, 1):
            way = [
                row[:3],
                near((row[0] + 4, spine[1] - 8, spine[2] + 22 * side), 2),
                near((row[0] + 8, spine[1] + 32, spine[2] + 34 * side), 3),
            ]
            tubes[Tissue.ARTERY].append(curve(way, [between(0.5, 1.1)]))


def _paint_bones(canvas: Canvas, wall: Array, spine: Array, in_heart: Array) -> None:
    between, up = canvas.random.uniform, canvas.up
    across, depth = canvas.left - float(spine[2]), canvas.back - float(spine[1]) + 0.0008 * (up - 10) ** 2
    pitch = between(21, 28)
    level = np.abs((up + between(0, pitch)) % pitch - pitch / 2)
    column = np.hypot(across, depth) - between(13, 18)
    bodies = overlap(column + 1.5 - level**2 / 50, level - pitch / 2 + 2.2)
    arches = overlap(np.abs(np.hypot(across, depth - 23) - 11) - 3, level - 7)
    spurs = overlap(
        np.hypot(union(np.abs(across), np.abs(depth - 32)), level / 2) - 4, np.hypot(across, depth - 38) - 28
    )
    breastbone = overlap(
        np.abs(wall + 7) - between(4, 6.5), np.abs(canvas.left) - between(11, 18), canvas.back - 10, -70 - up
    )
    slope = np.abs((up + 0.35 * canvas.back + between(0, 28)) % 28 - 14)
    ribs = overlap(np.hypot(slope / 1.8, wall + 5) - between(2.8, 4.2), 14 - np.abs(canvas.left))
    is_cartilage = overlap(canvas.back + 20, np.abs(canvas.left) - between(45, 80))
    canvas.paint(Tissue.CARTILAGE, overlap(union(ribs, column), in_heart))
    patchy = is_cartilage.clip(None, 0).clip(-1) * (4 * canvas.noise(7) - between(2, 9))
    bone = overlap(union(bodies, arches, spurs, breastbone, ribs + patchy), in_heart)
    canvas.paint(Tissue.CORTEX, bone)
    canvas.paint(Tissue.MARROW, bone + between(0.8, 1.8) + 0.5 * canvas.noise(5))


def _paint_clutter(canvas: Canvas, outline: Array, wall: Array) -> None:
    """Shapes of no anatomy, for all that a real chest holds and this one does not."""
    random, between = canvas.random, canvas.random.uniform
    region = overlap(12 - outline, 15 * (between(0.4, 1.2) - canvas.noise(60)))
    canvas.paint(Tissue.MUSCLE, overlap(region, 8 * canvas.noise(24)))
    blobs = overlap(region, 6 * (between(0.6, 1.1) - canvas.noise(between(9, 26))))
    bright = [Tissue.CORTEX, Tissue.LEFT_ATRIUM, Tissue.VENA_CAVA, Tissue.PULMONARY_ARTERY]
    canvas.paint(Tissue.CORTEX, overlap(blobs, wall))
    canvas.paint(Tissue.MARROW, overlap(blobs + 1.3, wall))
    canvas.paint(Tissue(random.choice(bright)), overlap(blobs + 1.5, -wall))


def _thin_vessels(canvas: Canvas, heart: Heart, wall: Array, tubes: Tubes) -> None:
    random, between = canvas.random, canvas.random.uniform
    clearance = between(3, 8)

    def add(tissue: Tissue, tube: Array) -> bool:
        """As far as it keeps off the heart, unless it is one of the large vessels that enter it."""
        is_clear = (distance_to(heart.surface, tube[:, :3]) > clearance + tube[:, 3]) | (tube[:, 3] > 2.8)
        tubes[tissue].append(tube[np.logical_and.accumulate(is_clear)])
        return bool(is_clear.all())

    def branch(tissue: Tissue, start: Array, heading: Array, radius: float) -> None:
        end = start + unit(heading) * between(10, 27)
        tube = curve(
            [start, canvas.near((start + end) / 2, 1), end], [radius, 0.85 * radius], 0.3 * radius + 0.25
        )
        if add(tissue, tube) and radius > 0.9 and distance_to(wall, end[None])[0] > 8:
            for share in (between(0.7, 0.88), between(0.45, 0.7)):
                branch(tissue, end, canvas.near(unit(heading), 1 - 0.85 * share), radius * share)

    for tissue, roots, count in (
        (Tissue.LEFT_ATRIUM, heart.lung_veins, 2),
        (Tissue.PULMONARY_ARTERY, heart.lung_arteries, 4),
    ):
        for root in roots:
            for _ in range(count):
                branch(
                    tissue,
                    root,
                    canvas.near((root[0] / 60 - 0.5, 0, 0.7 * np.sign(root[2])), 0.6),
                    between(3, 5),
                )
    for tissue in (Tissue.ARTERY, Tissue.LEFT_ATRIUM, Tissue.PULMONARY_ARTERY, Tissue.CORTEX):
        for _ in range(random.integers(10, 40)):
            way = wander(random, between(-100, 100, 3), random.normal(size=3), between(8, 70), 0.25)
            tube = curve(way, [between(0.6, 2.4), between(0.4, 1.2)])
            if distance_to(heart.surface, tube[:, :3]).min() > 9:
                tubes[tissue].append(tube)
    for row in heart.auricle[
        random.integers(len(heart.auricle) // 3, len(heart.auricle), random.integers(2, 9))
    ]:
        tip = row[:3] + unit(canvas.near((0.3, -0.3, 0.6), 0.6)) * (row[3] + between(1, 7))
        tubes[Tissue.LEFT_ATRIUM].append(curve([row[:3], tip], [between(1.5, 3), between(0.7, 1.5)]))
