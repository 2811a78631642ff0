"""The lumen along one vessel, or between two points."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from napari_vesselseg.analysis.breaks import reach_of
from napari_vesselseg.analysis.measuring.lesions import Lesion
from napari_vesselseg.analysis.measuring.lumen import Lumen
from napari_vesselseg.analysis.measuring.measurement import Measurement
from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.scan import Array
from napari_vesselseg.scan.tubes import distance_along


@dataclass(frozen=True, eq=False)
class Profile:
    measurement: Measurement
    rows: Array
    """Into the measurement's points."""

    @cached_property
    def points(self) -> Array:
        points: Array = self.measurement.points[self.rows]
        return points

    @cached_property
    def along(self) -> Array:
        return distance_along(self.points)

    @cached_property
    def diameters(self) -> Array:
        return self._of([lumen.diameters for lumen in self.measurement.lumens])

    @cached_property
    def shared(self) -> Array:
        return self._of([lumen.shared for lumen in self.measurement.lumens])

    @cached_property
    def drawn(self) -> Array:
        return self._of([lumen.drawn for lumen in self.measurement.lumens])

    @property
    def lines(self) -> dict[str, Array]:
        """The diameters to plot, each over the last: all, those at junctions, and those that were drawn."""
        parts = {"lumen": self.rows >= 0, "junction": self.shared, "drawn": self.drawn}
        return {name: np.where(part, self.diameters, np.nan) for name, part in parts.items()}

    @cached_property
    def lesions(self) -> list[Lesion]:
        return [
            lesion for lesion in self.measurement.lesions if self._first_row(lesion) + lesion.row in self.rows
        ]

    def references(self, lesion: Lesion) -> Array:
        """A lesion's reference diameter from marker to marker, and NaN elsewhere."""
        own, bounds = self.rows - self._first_row(lesion), (*lesion.markers, lesion.row)
        within = (own >= min(bounds)) & (own <= max(bounds))
        return np.asarray(np.where(within, lesion.references.take(own, mode="clip"), np.nan))

    def row_near(self, point: Array) -> int:
        return int(np.linalg.norm(self.points - point, axis=1).argmin())

    def row_at(self, distance: float) -> int:
        return int(np.abs(self.along - distance).argmin())

    def _of(self, by_lumen: list[Array]) -> Array:
        values: Array = np.concatenate(by_lumen)[self.rows]
        return values

    def _first_row(self, lesion: Lesion) -> int:
        return int(_starts(self.measurement)[self.measurement.lumens.index(lesion.lumen)])


def _starts(measurement: Measurement) -> Array:
    return np.cumsum([0, *(len(lumen.points) for lumen in measurement.lumens)])


def profile_of(measurement: Measurement, lumen: Lumen) -> Profile:
    first = _starts(measurement)[measurement.lumens.index(lumen)]
    return Profile(measurement, np.arange(first, first + len(lumen.points)))


def profile_at(measurement: Measurement, first: Array, second: Array | None = None) -> Profile:
    """Of the whole vessel at an array index, or of the shortest way from there to a second."""
    starts, row = _starts(measurement), _row_at(measurement, first)
    if second is None:
        return profile_of(measurement, measurement.lumens[np.searchsorted(starts, row, "right") - 1])
    last = _row_at(measurement, second)
    before = dijkstra(_links(measurement, starts), False, last, return_predecessors=True)[1]
    rows = [row]
    while before[rows[-1]] >= 0:
        rows.append(int(before[rows[-1]]))
    if rows[-1] != last:
        cause = "a gap lies between them, which may be an occlusion"
        raise VesselsegError("The two points", cause, "measure on each side of it")
    if len(rows) < 4:
        raise VesselsegError("The two points", "they are too close", "click further apart")
    return Profile(measurement, np.array(rows))


def _row_at(measurement: Measurement, index: Array) -> int:
    grid = measurement.geometry
    radii = np.concatenate([[], *(lumen.diameters * ~lumen.shared / 2 for lumen in measurement.lumens)])
    outside = np.linalg.norm(measurement.points - index * grid.spacing, axis=1) - radii / 2
    if outside.min(initial=np.inf) > reach_of(grid):
        raise VesselsegError("The point", "no vessel is marked there", "click on the mask")
    return int(outside.argmin())


def _links(measurement: Measurement, starts: Array) -> coo_array:
    """Each row to the next, and each shared row to those of the other vessels of its piece that it meets."""
    lumens, points = measurement.lumens, measurement.points
    rows, sizes = np.arange(len(points)), np.diff(starts)
    onward = np.delete(rows, starts[1:] - 1)
    owners, pieces = np.arange(len(lumens)).repeat(sizes), np.repeat([one.piece for one in lumens], sizes)
    widths = np.concatenate([lumen.diameters for lumen in lumens])
    shared = rows[np.concatenate([lumen.shared for lumen in lumens])]
    a, b = shared[KDTree(points[shared]).query_pairs(widths.max(), output_type="ndarray")].T
    spans = np.linalg.norm(points[a] - points[b], axis=1)
    meet = (owners[a] != owners[b]) & (pieces[a] == pieces[b]) & (spans < np.maximum(widths[a], widths[b]))
    strides = np.linalg.norm(points[onward + 1] - points[onward], axis=1)
    costs = np.concatenate([strides, 3 * spans[meet]]) + 1e-9  # so that vessels are changed where they meet
    ends = np.concatenate([onward, a[meet]]), np.concatenate([onward + 1, b[meet]])
    return coo_array((costs, ends), (len(rows),) * 2)
