"""A left coronary angiogram. Points are (down, right) in millimetres at the patient."""

import numpy as np
from scipy import ndimage

from napari_vesselseg.scan import Array, Geometry, Scan, Segmentation
from napari_vesselseg.scan.labels import VESSEL
from napari_vesselseg.scan.tubes import half_chords
from napari_vesselseg.simulate.shapes import curve, narrowed, wander

_SIZE, PIXEL_MM = 512, 0.28
GRID = Geometry((_SIZE, _SIZE), (PIXEL_MM, PIXEL_MM), "simulated")
_ATTENUATION_PER_MM = 0.13
_OSTIUM = np.array([32.0, 30.0])
_ANTERIOR = ((30, 45), (26, 66), (36, 92), (60, 110), (92, 120), (118, 116))
_CIRCUMFLEX = ((30, 45), (48, 46), (72, 40), (96, 46), (118, 64))


def simulate_angiogram(seed: int = 0) -> tuple[Scan, Segmentation]:
    random = np.random.default_rng(seed)
    tubes = coronary_tree(random)
    pixels, mask = expose(random, tubes, background(random))
    scan = Scan(pixels, "frame", GRID, "simulated angiogram", angles_deg=(-30, -20))
    return scan, Segmentation(mask, "frame", GRID, {VESSEL: "vessel"}, name="truth")


def simulate_cine(seed: int = 0, frames: int = 12) -> tuple[Scan, Segmentation]:
    """Contrast arrives from the second frame on, fills the tree and begins to fade, while the heart beats."""
    random = np.random.default_rng(seed)
    tubes, behind = coronary_tree(random), background(random)
    shots = []
    for time in np.linspace(0, 1, frames):
        squeeze = 1 - 0.04 * np.sin(2 * np.pi * time) ** 2
        moved = [np.column_stack([_OSTIUM + (tube[:, :2] - _OSTIUM) * squeeze, tube[:, 2]]) for tube in tubes]
        reached = [np.linalg.norm(tube[:, :2] - _OSTIUM, axis=1) < 240 * (time - 0.1) for tube in moved]
        filled = [tube[np.logical_and.accumulate(rows)] for tube, rows in zip(moved, reached, strict=True)]
        shots.append(expose(random, [t for t in filled if len(t) > 1], behind, min(1, 2.4 - 2 * time)))
    pixels, mask = (np.stack(part) for part in zip(*shots, strict=True))
    scan = Scan(pixels, "cine", GRID, "simulated cine", frames_per_second=7.5, angles_deg=(-30, -20))
    return scan, Segmentation(mask, "cine", GRID, {VESSEL: "vessel"}, name="truth")


def coronary_tree(random: np.random.Generator) -> list[Array]:
    """The left main, its two arteries and their branches, with one stenosis of 60%."""
    tubes = [curve(np.array([_OSTIUM, _ANTERIOR[0]]), [2.2, 2.1])]
    for course, radius, sides in ((_ANTERIOR, 1.9, (1, -1, 1, 1)), (_CIRCUMFLEX, 1.7, (-1, -1, -1))):
        waypoints = np.array(course, float)
        waypoints[1:] += random.normal(0, 2.5, waypoints[1:].shape)
        trunk = curve(waypoints, [radius, 0.75 * radius, 0.6])
        tubes.append(narrowed(trunk, 0.33, 60, 10) if course is _ANTERIOR else trunk)
        for share, side in zip(np.linspace(0.2, 0.72, len(sides)), sides, strict=True):
            row = int(share * len(trunk))
            forward = trunk[row + 1, :2] - trunk[row, :2]
            heading = forward + side * random.uniform(0.9, 1.4) * np.array([forward[1], -forward[0]])
            way = wander(random, trunk[row, :2], heading, random.uniform(45, 60) * (1 - 0.7 * share), 0.16)
            tubes.append(curve(way, [0.65 * trunk[row, 2], 0.45]))
    return tubes


def background(random: np.random.Generator) -> Array:
    """The attenuation of everything but the vessels: heart, diaphragm, ribs and soft tissue."""
    down, right = np.mgrid[:_SIZE, :_SIZE].astype(np.float32) * PIXEL_MM
    heart = np.sqrt(np.maximum(1 - ((down - 80) / 75) ** 2 - ((right - 62) / 78) ** 2, 0))
    diaphragm = np.tanh((down - 122 - 0.004 * (right - 40) ** 2) / 5)
    ribs = np.maximum(np.sin((down - 0.002 * (right - 30) ** 2 + random.uniform(0, 36)) * np.pi / 18), 0)
    tissue = 0.05 * mottle(random, 6) + 0.012 * mottle(random, 40)
    attenuation: Array = 0.25 * heart + 0.1 * diaphragm + 0.06 * ribs + tissue
    return attenuation


def mottle(random: np.random.Generator, cells: int) -> Array:
    """A frame of about `cells` bumps a side. They are cubic, so that no crease looks like a vessel."""
    field: Array = ndimage.zoom(random.normal(size=(cells, cells)), _SIZE / cells, np.float32, mode="nearest")
    return field


def expose(
    random: np.random.Generator, tubes: list[Array], behind: Array, contrast: float = 1
) -> tuple[Array, Array]:
    """An 8-bit frame by the Beer-Lambert law, with blur and noise, and its mask."""
    thickness = 2 * half_chords(behind.shape, PIXEL_MM, tubes)
    light = ndimage.gaussian_filter(170 * np.exp(-behind - contrast * _ATTENUATION_PER_MM * thickness), 0.8)
    light += ndimage.gaussian_filter(random.standard_normal(behind.shape, np.float32), 0.6) * 6
    return light.round().clip(0, 255).astype(np.uint8), (thickness > 0).astype(np.uint8) * np.uint8(VESSEL)
