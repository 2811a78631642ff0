"""The width of each vessel along its length.

Each voxel is given to a vessel and a distance along it. The voxels per unit of length are then the
lumen's area, or on a frame its width, to a fraction of a voxel and whatever the vessel's direction.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from napari_vesselseg.analysis.measuring.routes import Ending, Route, find_routes
from napari_vesselseg.analysis.vessels import Vessels
from napari_vesselseg.analysis.voxels import Voxels, deepest, nearest
from napari_vesselseg.scan import Array
from napari_vesselseg.scan.tubes import distance_along, resampled, smoothed

_BLUR = 3  # samples, of half a voxel each
_MARGIN = 4 * _BLUR  # samples beyond each end, for the blur to draw on


@dataclass(frozen=True, eq=False)
class Lumen:
    """One vessel, in even steps. Lengths are in the grid's unit."""

    points: Array
    diameters: Array
    """In a volume, of the circle with the lumen's area."""
    shared: Array
    """Where it meets or crosses another vessel. The diameter there may take in some of the other."""
    values: Array
    """The mask's."""
    drawn: Array
    """Where the reviewer drew it with no contrast to go by."""
    piece: int
    endings: tuple[Ending, Ending]

    @cached_property
    def along(self) -> Array:
        return distance_along(self.points)

    @property
    def length(self) -> float:
        return float(self.along[-1])

    @cached_property
    def width(self) -> float:
        """The diameter of its healthier part."""
        own = self.diameters if self.shared.all() else self.diameters[~self.shared]
        return float(np.sort(own)[len(own) * 3 // 4])

    @cached_property
    def clear(self) -> Array:
        """Where it is by itself, and not rounding off at an end."""
        room = np.minimum(self.along, self.length - self.along)
        clear: Array = ~self.shared & (room > 0.25 * self.diameters)
        return clear

    def rows_in(self, length: float) -> int:
        return max(round(length * (len(self.points) - 1) / max(self.length, 1e-9)), 1)


class _Axes:
    """The vessels' tubes end to end, and where along them each voxel lies."""

    def __init__(self, tubes: list[Array], places: Array, every: int) -> None:
        """The voxels' `places` are compared with one row in `every`, and projected from there."""
        self.tubes, sizes = tubes, [len(tube) for tube in tubes]
        self.spans = [slice(stop - size, stop) for size, stop in zip(sizes, np.cumsum(sizes), strict=True)]
        self.owners = np.repeat(np.arange(len(tubes)), sizes)
        whole = np.vstack(tubes)
        self.points, self.radii = whole[:, :-1], whole[:, -1]
        strides = np.vstack([np.gradient(tube[:, :-1], axis=0) for tube in tubes])
        self.steps = np.linalg.norm(strides, axis=1) + 1e-9
        self.tangents = strides / self.steps[:, None]
        tried = np.concatenate([[*range(s.start, s.stop - 1, every), s.stop - 1] for s in self.spans])
        # Not the nearest, or a thin branch would take from the wide vessel beside it.
        self.rows = tried[deepest(self.points[tried], self.radii[tried], places)]
        offsets = places - self.points[self.rows]
        self.ahead = np.einsum("ij,ij->i", offsets, self.tangents[self.rows])
        self.aside = offsets - self.ahead[:, None] * self.tangents[self.rows]
        first, last = (np.array([(s.start, s.stop - 1) for s in self.spans])[self.owners[self.rows]]).T
        self.feet = np.rint(self.rows + self.ahead / self.steps[self.rows]).clip(first, last).astype(int)
        """The row beside each voxel."""


def find_lumens(vessels: Vessels, drawn: Array | None = None) -> list[Lumen]:
    routes, voxels, voxel = find_routes(vessels.centreline), vessels.arteries, vessels.voxel
    if not routes:
        return []
    axes = _Axes([_first_axis(route, voxel) for route in routes], voxels.points, 3)
    axes = _Axes([resampled(tube, voxel / 2) for tube in _centred(axes, voxel)], voxels.points, 4)
    diameters, line = _diameters(axes, voxels), vessels.centreline
    near = KDTree(line.points).query(axes.points, range(1, min(6, len(line.points)) + 1))[1]
    across = 2 * line.radii[near]  # from wall to wall, whichever vessel those belong to
    shared = _shared(axes, vessels, routes, hidden=diameters < 0.8 * across[:, 0] - voxel)
    inscribed = 2 * nearest(voxels.wall, axes.points[shared])[0]
    diameters[shared] = np.max([diameters[shared], across[shared].max(1), inscribed], 0)
    if len(voxels.shape) == 2:
        for span in axes.spans:
            shared[span] = _with_ramps(shared[span], diameters[span], voxel)
    closest = nearest(voxels.points, axes.points)[1]
    values = vessels.values[~vessels.is_aorta][closest]
    drawn = np.zeros(len(closest), bool) if drawn is None else drawn[closest]
    return [
        Lumen(axes.points[s], diameters[s], shared[s], values[s], drawn[s], route.piece, route.endings)
        for route, s in zip(routes, axes.spans, strict=True)
    ]


def _first_axis(route: Route, voxel: float) -> Array:
    tube = route.tube.copy()
    if distance_along(tube[:, :-1])[-1] < voxel:  # a speck, which must still own its voxels
        tube = tube[[0, 0]] + np.outer([0, voxel], np.eye(tube.shape[1])[0])
    for ending, rows in zip(route.endings, (tube, tube[::-1]), strict=True):
        if ending == "junction":  # inside its parent, a branch is no wider than where it comes out
            out = min(np.searchsorted(distance_along(rows[:, :-1]), 1.5 * rows[0, -1]), len(rows) - 1)
            rows[:out, -1] = np.minimum(rows[:out, -1], rows[out, -1])
    tube = resampled(tube, voxel)
    tube[:, :-1] = smoothed(tube[:, :-1], max(2, np.median(tube[:, -1]) / voxel))
    return tube


def _centred(axes: _Axes, voxel: float) -> list[Array]:
    """Each tube moved onto the middle of its voxels."""
    sums = np.column_stack(
        [np.bincount(axes.feet, weights, len(axes.points)) for weights in (*axes.aside.T, None)]
    )
    tubes = []
    for tube, span in zip(axes.tubes, axes.spans, strict=True):
        near = smoothed(sums[span], max(2, np.median(tube[:, -1]) / voxel), keep_ends=False)
        tubes.append(np.column_stack([tube[:, :-1] + near[:, :-1] / (near[:, -1:] + 0.1), tube[:, -1]]))
    return tubes


def _diameters(axes: _Axes, voxels: Voxels) -> Array:
    spacing, rows, count = voxels.spacing, axes.rows, len(axes.points)
    # A long voxel is split, or thick slices would show as ripples.
    splits = np.rint(spacing / spacing.min()).clip(1, 6).astype(int)
    parts = ((np.indices(splits).reshape(len(splits), -1).T + 0.5) / splits - 0.5) * spacing
    beyond = (axes.ahead[:, None] + axes.tangents[rows] @ parts.T) / axes.steps[rows, None]
    slots = np.arange(count) + _MARGIN * (2 * axes.owners + 1)
    limits = np.array([(slots[s.start], slots[s.stop - 1]) for s in axes.spans])[axes.owners[rows]]
    at = slots[rows, None] + beyond
    at = at[(at > limits[:, :1] - _MARGIN) & (at < limits[:, 1:] + _MARGIN - 1)]
    below, size = at.astype(int), slots[-1] + _MARGIN + 1
    counts = np.bincount(below, below + 1 - at, size) + np.bincount(below + 1, at - below, size)
    steps = np.interp(np.arange(size), slots, axes.steps).clip(spacing.min() / 4)
    sizes = ndimage.gaussian_filter1d(counts / steps, _BLUR) * spacing.prod() / len(parts)
    widths = sizes if len(spacing) == 2 else np.sqrt(4 / np.pi * sizes)
    widths += widths - ndimage.gaussian_filter1d(widths, _BLUR)  # gives a narrowing back its depth
    diameters: Array = widths[slots].clip(0)
    return diameters


def _shared(axes: _Axes, vessels: Vessels, routes: list[Route], hidden: Array) -> Array:
    """The rows at which a vessel's voxels touch another's, the aorta's, or those of its own next bend.
    Those that are `hidden` inside another vessel have next to no voxels."""
    voxels, feet = vessels.arteries, axes.feet
    shared = hidden.copy()
    for step in np.eye(len(voxels.shape), dtype=int):
        others = voxels.neighbours(step)
        a, b = feet[others >= 0], feet[others[others >= 0]]
        far = np.abs(a - b) * axes.steps[a] > 2 * axes.radii[a] + 2 * voxels.spacing.max()
        apart = far | (axes.owners[a] != axes.owners[b])
        shared[a[apart]] = shared[b[apart]] = True
        for way in (step, -step):
            shared[feet[vessels.aorta.rows_of(voxels.indices + way) >= 0]] = True
    joins = []
    for route, span in zip(routes, axes.spans, strict=True):
        rows = np.arange(span.start, span.stop)
        for ending, inward in zip(route.endings, (rows, rows[::-1]), strict=True):
            if ending == "junction":
                out = int(shared[inward].argmax())
                shared[inward[: out + 1]] = True
                joins.append((int(inward[0]), int(inward[min(2 * out + 8, len(rows) - 1)])))
        shared[span] = ndimage.maximum_filter1d(shared[span], 9)
    if len(voxels.shape) == 2:
        _mark_overlaps(shared, axes, joins)
    return shared


def _with_ramps(shared: Array, diameters: Array, voxel: float) -> Array:
    """Two vessels that slide over each other are one shadow, which widens up to where they part."""
    slopes = ndimage.gaussian_filter1d(diameters, 6, order=1) / (voxel / 2)
    rising, falling = (ndimage.label(shared | (way * slopes > 0.04))[0] for way in (1, -1))
    rows, grown = np.arange(len(shared)), shared.copy()
    for runs, way in ((rising, 1), (falling, -1)):
        last = np.full(runs.max() + 1, -np.inf)
        np.maximum.at(last, runs[shared], way * rows[shared])
        grown |= way * rows < last[runs]
    return grown


def _mark_overlaps(shared: Array, axes: _Axes, joins: list[tuple[int, int]]) -> None:
    """A shallow crossing looks like one branch that comes in and another that goes out a little later."""
    arrivals = []
    for inner, outer in joins:
        distances = np.linalg.norm(axes.points - axes.points[inner], axis=1)
        row = int(np.where(axes.owners == axes.owners[inner], np.inf, distances).argmin())
        heading = axes.points[outer] - axes.points[inner]
        arrivals.append((row, heading @ axes.tangents[row] / (np.linalg.norm(heading) + 1e-9)))
    for (first, back), (second, forth) in combinations(sorted(arrivals), 2):
        if back < -0.5 and forth > 0.5 and axes.owners[first] == axes.owners[second]:
            is_short = (second - first) * axes.steps[first] < 16 * axes.radii[first]
            shared[first:second] |= is_short
