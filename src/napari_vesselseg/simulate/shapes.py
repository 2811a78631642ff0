"""What both simulators draw with."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.interpolate import CubicSpline

from napari_vesselseg.scan import Array
from napari_vesselseg.scan.tubes import distance_along


def curve(waypoints: ArrayLike, radii: ArrayLike, step: float = 0.5) -> Array:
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


def clouds(random: np.random.Generator, size: int, cells: int) -> Array:
    """A smooth random square with about `cells` bumps a side."""
    field: Array = ndimage.zoom(random.normal(size=(cells, cells)), size / cells, np.float32, mode="nearest")
    return field
