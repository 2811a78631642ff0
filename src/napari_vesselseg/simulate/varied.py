"""Angiograms for training: any tree, stenoses and exposure, among things that are not vessels."""

import numpy as np
from scipy import ndimage

from napari_vesselseg.scan import Array, Scan, Segmentation
from napari_vesselseg.scan.labels import VESSEL
from napari_vesselseg.scan.tubes import half_chords
from napari_vesselseg.simulate.angiogram import GRID, PIXEL_MM, background, mottle
from napari_vesselseg.simulate.shapes import Waypoints, curve, narrowed, wander

_FIELD_MM = GRID.shape[0] * PIXEL_MM
_WITHOUT_CONTRAST = 0.15


def random_angiogram(seed: int) -> tuple[Scan, Segmentation]:
    """About one in seven is from before the contrast arrives, and has an empty mask."""
    random = np.random.default_rng([seed, 2])
    ostium = random.uniform(0.15, 0.4, 2) * _FIELD_MM
    tree = [] if random.random() < _WITHOUT_CONTRAST else _tree(random, ostium)
    depth = 2 * half_chords(GRID.shape, PIXEL_MM, tree)
    filling = 1 + 0.15 * mottle(random, 6)
    attenuation = depth * filling * random.uniform(0.04, 0.16) + _devices(random, ostium)
    attenuation += np.rot90(background(random), random.choice([0, 0, 0, 1])) * random.uniform(0.5, 2)
    attenuation += _spine(random) + random.uniform(0, 0.02) * mottle(random, 100)
    light = ndimage.gaussian_filter(
        200 * np.exp(np.percentile(attenuation, 2) - attenuation), random.uniform(0.5, 1.3)
    )
    grain = ndimage.gaussian_filter(random.standard_normal(GRID.shape), random.uniform(0.3, 0.9))
    pixels = (light + grain / grain.std() * random.uniform(1, 5)).round().clip(0, 255).astype(np.uint8)
    truth = Segmentation((depth > 0) * np.uint8(VESSEL), "frame", GRID, {VESSEL: "vessel"}, name="truth")
    return Scan(pixels, "frame", GRID, "simulated angiogram"), truth


def _tree(random: np.random.Generator, ostium: Array) -> list[Array]:
    tubes: list[Array] = []

    def grow(start: Array, heading: Array, radius: float, length: float) -> None:
        way = curve(wander(random, start, heading, length, random.uniform(0.15, 0.4)), [1], 7)[:, :2]
        way[2:] += random.normal(0, random.uniform(0, 1.6), way[2:].shape)
        tube = curve(way, [radius, 0.8 * radius, max(0.3 * radius, 0.3)])
        for _ in range(random.poisson(1.4 * radius + 0.5) if radius > 0.7 else 0):
            row = random.integers(len(tube) // 10, len(tube) * 4 // 5)
            forward = tube[row + 1, :2] - tube[row, :2]
            aside = random.choice([-1, 1]) * random.uniform(0.5, 1.8) * np.array([forward[1], -forward[0]])
            grow(
                tube[row, :2],
                forward + aside,
                max(tube[row, 2] * random.uniform(0.45, 0.8), 0.35),
                length * random.uniform(0.3, 0.55),
            )
        for _ in range(random.poisson(radius) if radius > 1 else 0):
            tube = narrowed(tube, random.uniform(0.1, 0.7), random.uniform(25, 85), random.uniform(5, 16))
        tubes.append(tube)

    first = random.uniform(-0.6, 1.7)
    for angle in (first, first + random.choice([-1, 1]) * random.uniform(0.7, 1.4))[: random.integers(1, 3)]:
        grow(
            ostium,
            np.array([np.cos(angle), np.sin(angle)]),
            random.uniform(1.5, 2.6),
            random.uniform(100, 160),
        )
    return tubes


def _devices(random: np.random.Generator, ostium: Array) -> Array:
    """The attenuation of a catheter to the ostium, leads, sternal wires and electrodes."""

    def thickness(tube: Array) -> Array:
        return 2 * half_chords(GRID.shape, PIXEL_MM, [tube])

    bend = ostium + random.normal((4, -14), 5)
    way: Waypoints = [
        (-10, ostium[1] + random.normal(0, 20)),
        bend + random.normal((-20, -6), 3),
        bend,
        ostium,
    ]
    catheter = curve(way, [random.uniform(0.8, 1.2)])
    hollow = np.column_stack([catheter[:, :2], catheter[:, 2] * random.uniform(0, 0.75)])
    total: Array = (thickness(catheter) - thickness(hollow)) * random.uniform(0.06, 0.2)
    for _ in range(random.poisson(1)):
        way = wander(
            random,
            np.array([-5, random.uniform(0, _FIELD_MM)]),
            np.array([1, random.normal(0, 0.5)]),
            170,
            0.25,
        )
        radius = random.choice([0.18, 0.3, 0.8])
        total += thickness(curve(way, [radius])) * random.uniform(0.1, 0.3) / radius
    if random.random() < 0.25:
        turn, column = np.linspace(0, 2.3 * np.pi, 9), random.uniform(0, _FIELD_MM)
        for row in np.arange(random.uniform(0, 25), _FIELD_MM, 26):
            loop = np.column_stack([row + 4 * np.sin(turn), column + 10 * np.cos(turn)])
            total += thickness(curve(loop + random.normal(0, 1.2, loop.shape), [0.35])) * random.uniform(
                0.3, 0.8
            )
    for _ in range(random.poisson(0.4)):
        centre = random.uniform(0, _FIELD_MM, 2)
        total += thickness(curve([centre, centre + 1], [random.uniform(1.5, 4)])) * 0.1
    return total


def _spine(random: np.random.Generator) -> Array:
    down, right = np.indices(GRID.shape, np.float32) * PIXEL_MM
    across = np.abs(right - random.uniform(0, _FIELD_MM) - random.normal(0, 0.1) * down)
    level = np.abs((down + random.uniform(0, 26)) % 26 - 13)
    body = np.maximum(across - 16 - level**2 / 40, level - 10.5)
    shadow: Array = 0.5 - 0.5 * np.tanh(body) + 0.6 * np.exp(-(body**2))
    return shadow * random.uniform(0, 0.12)
