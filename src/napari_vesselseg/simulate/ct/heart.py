"""The chambers and the great vessels."""

from dataclasses import dataclass

import numpy as np

from napari_vesselseg.scan import Array
from napari_vesselseg.simulate.ct.canvas import Canvas, overlap, union
from napari_vesselseg.simulate.ct.tissues import Tissue, Tubes
from napari_vesselseg.simulate.shapes import coil, curve, unit, wander

_CUSPS = np.array([(4, 4, 6.5), (1, -8, 0), (-3.5, 4.5, -6.5)])  # left, right and non-coronary
_ROOT_AXIS = unit(np.array([0.8, -0.1, -0.55]))


@dataclass(frozen=True)
class Heart:
    """Each part as a solid, before any is painted."""

    parts: dict[Tissue, Array]
    surface: Array
    """What the coronaries lie on."""
    outline: Array
    """All that the pericardium and the mediastinum wrap."""
    apex: Array
    aorta: Array
    """Its axis and radius, from the root to below the diaphragm."""
    auricle: Array
    lung_veins: list[Array]
    lung_arteries: list[Array]


def shape_heart(canvas: Canvas) -> Heart:
    near, between, ball, pipe = canvas.near, canvas.random.uniform, canvas.ellipsoid, canvas.pipe
    lumps = canvas.noise(28) * between(0.5, 2)
    axis, size = unit(near((-0.35, -0.65, 0.65), 0.12)), between(0.85, 1.18)
    centre = near((-26, -7, 39), 3) + axis * 40 * (size - 1)
    muscle = ball(centre, np.array([52, 33, 33]) * size, axis) + 0.5 * lumps
    cavity = ball(centre - axis * 6, np.array([45, 23, 23]) * size * between(0.7, 1.08), axis)
    outflow = pipe(
        [-2 * _ROOT_AXIS, near(-14 * _ROOT_AXIS + (0, 0, 3), 1), centre],
        np.array([11, 11, 14]) * between(0.85, 1.15),
    )

    swelling = between(0.85, 1.35)
    atrium = near((0, 17 + 18 * swelling, 1), 2.5)
    veins = [
        near(end, 5) + (0, atrium[1] - 35, 0)
        for end in ((20, 26, -54), (-14, 50, -48), (26, 36, 54), (-6, 58, 46))
    ]
    auricle = curve(
        [(8, 30, 22), near((18, 17, 38), 3), near((14, 0, 50), 4)],
        np.array([10, 8, 3.5]) * between(0.7, 1.2),
        2,
    )
    left_atrium = union(
        ball(atrium, near((33, 18, 26), 2.5) * swelling, near((0, 0, 1), 0.15)) + lumps,
        pipe([atrium + (-5, -3, 10), centre - axis * 28 + (-4, 5, 0)], [between(11, 16)]),
        *(
            pipe([atrium, near((atrium + end) / 2, 2), end], [15, between(7, 11), between(4.5, 7)])
            for end in veins
        ),
    )
    right_atrium = lumps + union(
        ball(near((-22, 0, -30), 3), near((32, 25, 21), 2.5) * between(0.85, 1.2)),
        pipe([(-5, -5, -34), near((16, -22, -28), 3)], [15, 6]),
        pipe([(-35, 12, -28), near((-95, 22, -24), 3), (-160, 30, -22)], [between(9, 13)]),
    )
    right_ventricle = lumps + union(
        ball(near((-32, -30, 10), 3), near((43, 22, 24), 2.5), near((-0.15, -0.45, 0.9), 0.1)),
        pipe([(-22, -31, 5), near((0, -31, 14), 2), (15, -24, 22)], [17, 14, 12]),
    )
    fork, calibre = near((43, 22, 19), 3), between(0.85, 1.3)
    arteries = [near((34, 24, -52), 4), near((46, 50, 48), 4)]
    pulmonary = 0.5 * lumps + union(
        pipe([(10, -26, 21), near((31, -9, 25), 2), fork], np.array([12, 13, 12]) * calibre),
        pipe([fork, near((39, 27, -12), 2), arteries[0]], np.array([11, 10, 8]) * calibre),
        pipe([fork, near((52, 36, 34), 2), arteries[1]], np.array([11, 8]) * calibre),
    )
    cava = lumps + union(
        pipe(
            [(-5, 6, -33), near((42, 6, -38), 2), near((88, 2, -34), 3), (125, -2, -45)], [between(7, 11.5)]
        ),
        pipe([(80, 2, -34), near((100, -14, 0), 3), near((118, 0, 50), 4)], [between(4, 7)]),
    )
    aorta = _aorta(canvas, atrium[1] + 18 * swelling)
    sinus = between(9.5, 13)
    root = union(canvas.tube(aorta), *(ball(near(cusp * sinus / 11, 0.7), sinus) for cusp in _CUSPS))
    left_atrium = overlap(left_atrium, between(1, 3) - pulmonary)
    chambers = union(muscle, left_atrium - 1, right_atrium - 1, right_ventricle - 2)
    parts = {
        Tissue.MYOCARDIUM: union(muscle, outflow - 3),
        Tissue.RIGHT_ATRIUM: right_atrium,
        Tissue.VENA_CAVA: cava,
        Tissue.RIGHT_VENTRICLE: right_ventricle,
        Tissue.PULMONARY_ARTERY: pulmonary,
        Tissue.LEFT_ATRIUM: union(left_atrium, canvas.tube(auricle) + canvas.noise(5) * between(0.5, 2.5)),
        Tissue.LEFT_VENTRICLE: union(
            cavity + (canvas.noise(6) + canvas.noise(14)) * between(0.7, 3), outflow
        ),
        Tissue.AORTA: root + 0.25 * lumps,
    }
    surface = union(chambers, overlap(root, canvas.up - 18))
    outline = union(chambers, root, pulmonary, cava)
    return Heart(parts, surface, outline, centre + axis * 52 * size, aorta, auricle, veins, arteries)


def _aorta(canvas: Canvas, behind_atrium: float) -> Array:
    near, between = canvas.near, canvas.random.uniform
    wide, narrow, top = between(12.5, 21), between(9.5, 15), between(72, 100)
    back = near((0, behind_atrium + narrow + 4, 20), 4) * (0, 1, 1)
    bulge = between(-6, 9)
    way = [
        4 * _ROOT_AXIS,
        14 * _ROOT_AXIS + (2, 0, 2),
        near((34, -4 - 0.4 * bulge, -10 - bulge), 1.5),
        near((0.7 * top, -2 - 0.3 * bulge, -8 - 0.8 * bulge), 2.5),
        near((top, 26, 7), 3),
        near(back + (top - 12, -4, 2), 3),
        near(back + (0.4 * top, 4, 2), 3),
        near(back + (-15, 0, 0), 4),
        near(back + (-70, -8, -8), 5),
        near(back + (-120, -20, -16), 4),
        back + (-175, -24, -18),
    ]
    rows = curve(way, [1], 2)
    radii = [11, 0.85 * wide, wide, 0.97 * wide, (wide + narrow) / 2, *(narrow * np.linspace(1.08, 0.8, 6))]
    passes = [np.linalg.norm(rows[:, :3] - point, axis=1).argmin() for point in way]
    rows[:, 3] = np.interp(np.arange(len(rows)), passes, radii)
    return rows


def paint_heart(canvas: Canvas, heart: Heart, tubes: Tubes, *, diseased: bool) -> None:
    between, parts, paint = canvas.random.uniform, heart.parts, canvas.paint
    paint(
        Tissue.MYOCARDIUM,
        union(parts[Tissue.RIGHT_VENTRICLE] - between(1, 3), parts[Tissue.LEFT_ATRIUM] - between(0, 2)),
    )
    grain = canvas.noise(6)
    for tissue in (Tissue.RIGHT_ATRIUM, Tissue.VENA_CAVA, Tissue.RIGHT_VENTRICLE, Tissue.PULMONARY_ARTERY):
        rough = {Tissue.RIGHT_VENTRICLE: between(0.5, 3), Tissue.RIGHT_ATRIUM: 0.8}.get(tissue, 0)
        paint(tissue, parts[tissue] + rough * grain)
    for tissue in (Tissue.MYOCARDIUM, Tissue.LEFT_ATRIUM, Tissue.LEFT_VENTRICLE):
        paint(tissue, parts[tissue])
    aorta = parts[Tissue.AORTA]
    all_but_outflow = [tissue for tissue in Tissue if tissue != Tissue.LEFT_VENTRICLE]
    paint(
        Tissue(int(canvas.random.choice([Tissue.FAT, Tissue.MYOCARDIUM]))),
        aorta - between(0.8, 2.8),
        all_but_outflow,
    )
    paint(Tissue.VALVE, aorta - between(0.3, 1.3), [Tissue.LEFT_VENTRICLE])
    top = int(heart.aorta[:, 0].argmax())
    for row in (top - 11, top - 3, top + 5):  # the arch's three branches
        start, radius = heart.aorta[row, :3], between(3.5, 6.5)
        end = canvas.near(start + (60, 0, 2.2 * (row - top)), 4)
        paint(
            Tissue.ARTERY,
            canvas.pipe([start, canvas.near((start + end) / 2, 2), end], [1.3 * radius, radius, radius]),
        )
    coeliac = heart.aorta[-int(between(16, 26)), :3]
    paint(
        Tissue.ARTERY, canvas.pipe(wander(canvas.random, coeliac, np.array([-0.3, -1, 0]), 55, 0.3), [4, 2.5])
    )
    paint(Tissue.AORTA, aorta)
    _paint_leaflets(canvas, aorta)
    if diseased:
        _aortic_disease(canvas, heart.aorta, top, tubes)


def _paint_leaflets(canvas: Canvas, aorta: Array) -> None:
    """The three seams where the closed leaflets meet, which a mask of the aorta leaves in."""
    first, second, _ = np.sort([canvas.ellipsoid(cusp, 11) for cusp in _CUSPS], 0)
    height = canvas.up * _ROOT_AXIS[0] + canvas.back * _ROOT_AXIS[1] + canvas.left * _ROOT_AXIS[2]
    seams = overlap(second - first - canvas.random.uniform(0, 1.3), height - 2, aorta, first)
    canvas.paint(Tissue.FALSE_LUMEN, seams, [Tissue.AORTA])


def _aortic_disease(canvas: Canvas, aorta: Array, top: int, tubes: Tubes) -> None:
    """Calcium in the wall; and in some a wider descending aorta, part thrombus, that may hold a graft."""
    random, between = canvas.random, canvas.random.uniform
    for row in aorta[random.integers(0, len(aorta), random.poisson(4))]:
        spot = row[:3] + unit(random.normal(size=3) * (0.3, 1, 1)) * (row[3] + 0.5)
        tubes[Tissue.CALCIUM].append(curve([spot, canvas.near(spot, 2)], [between(0.6, 1.6)]))
    if random.random() < 0.7:
        return
    rows = aorta[top + random.integers(-2, 25) :].copy()
    growth = (
        between(2, 8) * np.minimum(np.arange(len(rows)) / 8, 1) * np.linspace(1, between(0, 1), len(rows))
    )
    aside = curve(random.normal(0, 1, (4, 3)) * (0.2, 1, 1), [1], 0.01)[:, :3]
    aside = aside[np.linspace(0, len(aside) - 1, len(rows)).astype(int)]
    aside /= np.linalg.norm(aside, axis=1, keepdims=True)
    outer = canvas.tube(rows + np.column_stack([aside * 0.6 * growth[:, None], growth]))
    canvas.paint(
        Tissue.FAT, outer - 1.5, [Tissue.MUSCLE, Tissue.LIVER, Tissue.LEFT_ATRIUM, Tissue.MYOCARDIUM]
    )
    canvas.paint(Tissue.FALSE_LUMEN, outer, [tissue for tissue in Tissue if tissue != Tissue.AORTA])
    grafted = int(between(35, 75)) if random.random() < 0.5 else 0
    if grafted:
        tubes[Tissue.METAL].append(coil(rows[:grafted], between(9, 16), between(0.4, 0.8), zigzag_mm=5))
    if random.random() < 0.6:  # a dissection, whose flap narrows the true lumen below any graft
        false = (
            rows[grafted:] + np.column_stack([aside * rows[:, 3:] * between(0.7, 1.2), 0 * growth])[grafted:]
        )
        canvas.paint(Tissue.FALSE_LUMEN, canvas.tube(false), [Tissue.AORTA])
