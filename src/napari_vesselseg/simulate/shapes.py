"""What both simulators draw with."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from napari_vesselseg.scan import Array
from napari_vesselseg.scan.tubes import distance_along, resampled

Waypoints = Array | Sequence[Any]
"""Points, each an array or a tuple."""


def curve(waypoints: Waypoints, radii: ArrayLike, step: float = 0.5) -> Array:
    """A smooth tube through `waypoints`, with `radii` spread evenly from end to end."""
    points, radii = np.asarray(waypoints, float), np.atleast_1d(radii)
    along = distance_along(points)
    at = np.linspace(0, along[-1], int(along[-1] / step) + 2)
    widths = np.interp(at, np.linspace(0, along[-1], len(radii)), radii)
    return np.column_stack([CubicSpline(along, points, bc_type="natural")(at), widths])


def narrowed(tube: Array, at: float, percent: float, length: float) -> Array:
    """The tube with a smooth stenosis, centred the share `at` along it."""
    along = distance_along(tube[:, :-1])
    offset = np.clip((along - at * along[-1]) / length, -0.5, 0.5)
    return np.column_stack([tube[:, :-1], tube[:, -1] * (1 - percent / 100 * np.cos(np.pi * offset) ** 2)])


def wander(random: np.random.Generator, start: Array, heading: Array, length: float, bend: float) -> Array:
    """Six waypoints that set off along `heading` and drift."""
    headings = heading / np.linalg.norm(heading) + np.cumsum(random.normal(0, bend, (5, len(start))), 0)
    strides = headings / np.linalg.norm(headings, axis=1, keepdims=True) * length / 5
    return np.vstack([start, start + np.cumsum(strides, 0)])


def unit(vector: Array) -> Array:
    direction: Array = vector / np.linalg.norm(vector)
    return direction


def coil(tube: Array, pitch: float, radius: float, zigzag_mm: float = 0) -> Array:
    """A wire of `radius`, wound around the wall of a 3D tube: a stent."""
    turns = distance_along(tube[:, :3])[-1] / pitch
    rows = resampled(tube, pitch / (2 * np.pi * tube[:, 3].max() + 16 * zigzag_mm) * 0.4)
    forward = np.gradient(rows[:, :3], axis=0)
    aside = np.cross(forward, (0.1, 0.2, 1))
    frame = [
        axis / np.linalg.norm(axis, axis=1, keepdims=True)
        for axis in (forward, aside, np.cross(forward, aside))
    ]
    angle = np.linspace(0, 2 * np.pi * turns, len(rows))[:, None]
    around = (np.cos(angle) * frame[1] + np.sin(angle) * frame[2]) * rows[:, 3:]
    points = rows[:, :3] + around + zigzag_mm * np.sin(7 * angle) * frame[0]
    return np.column_stack([points, np.full(len(rows), radius)])


def clouds(random: np.random.Generator, shape: tuple[int, ...], cells: int) -> Array:
    """Smooth noise of about height 1, with `cells` bumps along the first axis. The bumps are round."""
    counts = [max(round(cells * side / shape[0]), 2) for side in shape]
    field: Array = random.standard_normal(counts, np.float32)
    for axis in reversed(range(len(shape))):
        at = np.linspace(0, counts[axis] - 1, shape[axis], dtype=np.float32)
        low = np.minimum(at.astype(int), counts[axis] - 2)
        eased = np.sin((at - low).astype(np.float32) * (np.pi / 2)) ** 2
        before = field.take(low, axis)
        field = before + (field.take(low + 1, axis) - before) * eased.reshape(
            -1, *[1] * (len(shape) - 1 - axis)
        )
    return field
