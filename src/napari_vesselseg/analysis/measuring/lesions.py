"""Narrowings: stretches with a wider vessel on both sides of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import ndimage

from napari_vesselseg.analysis.measuring.lumen import Lumen
from napari_vesselseg.scan import Array

LEAST_PERCENT = 25
"""A milder narrowing is not listed."""
LEAST_VOXELS = 2
"""A narrower lumen cannot be measured."""
_LEAST_REFERENCE_MM, _LEAST_REFERENCE_VOXELS = 1.3, 2.5
_LEAST_RECOVERY = 0.18  # of the narrower side, so that a taper or a step down is no lesion
_REACH = 8  # diameters, within which a vessel must recover


@dataclass(frozen=True, eq=False)
class Lesion:
    """Rows count along `lumen`."""

    lumen: Lumen
    row: int
    markers: tuple[int, int]
    """The reference is interpolated between the diameters at these rows."""
    room: tuple[int, int]
    """The rows at which its neighbours take over."""
    voxel: float
    edge: float
    """How far off a diameter may be."""
    moved: bool = False
    """Whether the reviewer placed the markers."""

    @property
    def point(self) -> Array:
        point: Array = self.lumen.points[self.row]
        return point

    @property
    def minimal(self) -> float:
        return float(self.lumen.diameters[self.row])

    @property
    def shoulders(self) -> list[float]:
        return [_diameter_near(self.lumen, row) for row in self.markers]

    @property
    def references(self) -> Array:
        """For each row of the lumen."""
        order = np.argsort(self.markers)
        rows = np.arange(len(self.lumen.points))
        references: Array = np.interp(rows, np.take(self.markers, order), np.take(self.shoulders, order))
        return references

    @property
    def reference(self) -> float:
        return float(self.references[self.row])

    def percent(self, wider_by: float = 0) -> float:
        return float(np.clip(100 * (1 - (self.minimal + wider_by) / max(self.reference, 1e-9)), 0, 100))

    @property
    def percent_range(self) -> tuple[float, float]:
        return self.percent(self.edge), self.percent(-self.edge)

    @property
    def extent(self) -> slice:
        """The rows that have lost over a tenth as much as the narrowest."""
        lost = self.references - self.lumen.diameters
        first, last = _run(lost > 0.1 * lost[self.row], self.row)
        bounds = [row for row in self.markers if row < self.row], [r for r in self.markers if r > self.row]
        return slice(max(first, self.room[0], *bounds[0]), min(last, self.room[1], *bounds[1]) + 1)

    @property
    def length(self) -> float:
        return float(np.ptp(self.lumen.along[self.extent]))

    @property
    def is_too_narrow(self) -> bool:
        return self.minimal < LEAST_VOXELS * self.voxel

    @property
    def is_drawn(self) -> bool:
        return bool(self.lumen.drawn[self.extent].any())


def find_lesions(lumen: Lumen, voxel: float, edge: float, mm: float) -> list[Lesion]:
    """`edge` is how far off a diameter may be, and `mm` about a millimetre, in the grid's unit."""
    thinnest = max(_LEAST_REFERENCE_MM * mm, _LEAST_REFERENCE_VOXELS * voxel)
    if lumen.clear.sum() < 8 or lumen.diameters[lumen.clear].max() < thinnest:
        return []
    noise = voxel * (1.1 if lumen.points.shape[1] == 2 else 0.7)
    valleys = _valleys(lumen, noise)
    healthy = lumen.clear.copy()
    for row, first, last in valleys:
        healthy[max(2 * first - row, 0) : 2 * last - row + 1] = False
    lesions, rows = [], [row for row, _, _ in valleys]
    crests = [0, *(a + int(lumen.diameters[a:b].argmax()) for a, b in pairwise(rows)), len(healthy)]
    for row, room in zip(rows, pairwise(crests), strict=False):
        sides = [_marker(lumen, healthy, row, way) for way in (-1, 1)]
        if sides[0] is None and _has_ostium(lumen):
            sides[0] = sides[1]
        if sides[0] is None or sides[1] is None:
            continue
        lesion = Lesion(lumen, row, (sides[0], sides[1]), room, voxel, edge)
        narrower = min(lesion.shoulders)
        recovers = narrower - lesion.minimal >= max(
            noise * (1 + lumen.shared[row]), _LEAST_RECOVERY * narrower
        )
        if recovers and lesion.reference >= thinnest and lesion.percent() >= LEAST_PERCENT:
            lesions.append(lesion)
    return lesions


def with_markers(lesion: Lesion, points: Sequence[Array]) -> Lesion:
    """The lesion with its markers at the rows nearest two points."""
    first, second = (int(np.linalg.norm(lesion.lumen.points - point, axis=1).argmin()) for point in points)
    return replace(lesion, markers=(first, second), moved=True)


def _has_ostium(lumen: Lumen) -> bool:
    """A vessel that springs from another may be narrow from its start, with nothing upstream to go by."""
    return lumen.endings[0] in ("aorta", "junction") and lumen.endings[1] == "tip"


def _valleys(lumen: Lumen, noise: float) -> list[tuple[int, int, int]]:
    """Each one's narrowest row, and the first and last at which it is half as deep."""
    widths, rows, clear = lumen.diameters, np.arange(len(lumen.points)), lumen.clear
    size, reach = lumen.rows_in(lumen.width), lumen.rows_in(_REACH * lumen.width)
    # Neither a junction nor a bulge is a shoulder.
    heights = np.minimum(widths, np.interp(rows, rows[clear], widths[clear]))
    heights = np.minimum(heights, ndimage.grey_opening(heights, size))
    lowest = (widths == ndimage.minimum_filter1d(widths, 2 * size + 1)) & (
        ndimage.maximum_filter1d(heights, 2 * reach + 1) >= widths + noise
    )
    start, stop = np.flatnonzero(clear)[[0, -1]] - (size * _has_ostium(lumen), 0)
    valleys: list[tuple[int, int, int]] = []
    for row in sorted(rows[lowest].tolist(), key=widths.__getitem__):
        if any(first <= row <= last for _, first, last in valleys) or not start <= row < stop:
            continue
        first, last = _run(widths >= widths[row], row)
        before, after = heights[max(first, row - reach) : row + 1], heights[row : min(last, row + reach) + 1]
        at_ostium = _has_ostium(lumen) and first == 0 and row < start + 2 * size
        level = after[: 4 * size].max() if at_ostium else min(before.max(), after.max())
        if level - widths[row] >= max(noise, _LEAST_RECOVERY * level) and (at_ostium or row > start):
            valleys.append((row, *_run(widths < (level + widths[row]) / 2, row)))
    return sorted(valleys)


def _run(holds: Array, row: int) -> tuple[int, int]:
    """The first and last row of the unbroken stretch around `row`."""
    breaks = np.flatnonzero(~holds)
    return int(breaks[breaks < row].max(initial=-1)) + 1, int(
        breaks[breaks > row].min(initial=len(holds))
    ) - 1


def _marker(lumen: Lumen, healthy: Array, row: int, way: int) -> int | None:
    """The middle of the nearest healthy stretch or, with none within reach, the widest clear row."""
    rows = row + way * np.arange(1, lumen.rows_in(1.5 * _REACH * lumen.width))
    rows = rows[(rows >= 0) & (rows < len(healthy))]
    if len(good := rows[healthy[rows]][: lumen.rows_in(1.5 * lumen.width)]):
        return int(good[len(good) // 2])
    rows = rows[lumen.clear[rows]]
    is_ostium = way < 0 and _has_ostium(lumen)
    return None if is_ostium or not len(rows) else int(rows[lumen.diameters[rows].argmax()])


def _diameter_near(lumen: Lumen, row: int) -> float:
    half = lumen.rows_in(lumen.width / 2)
    near = slice(max(row - half, 0), row + half + 1)
    own = lumen.diameters[near][lumen.clear[near]]
    return float(np.median(own) if len(own) else lumen.diameters[row])
