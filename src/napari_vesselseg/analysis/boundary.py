"""Where a mask differs from its reference, which way, and by how much."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from napari_vesselseg.analysis.vessels import Vessels
from napari_vesselseg.analysis.voxels import Voxels, nearest
from napari_vesselseg.scan import Array

LARGE = {"mm": 1.0, "px": 2.0}
"""An edge that is off by more than this has the stronger colour."""

_ASTRAY_VOXELS = 1.5


class Error(IntEnum):
    WIDE = 1
    VERY_WIDE = 2
    NARROW = 3
    VERY_NARROW = 4
    MISSED = 5
    INVENTED = 6

    def in_words(self, unit: str) -> str:
        limit = f"{LARGE[unit]:g} {unit}"
        return (
            f"Too wide, by up to {limit}",
            f"Too wide, by over {limit}",
            f"Too narrow, by up to {limit}",
            f"Too narrow, by over {limit}",
            "Missed branch",
            "Invented branch",
        )[self - 1]


@dataclass(frozen=True, eq=False)
class Excess:
    """The voxels that one mask has and the other lacks."""

    voxels: Voxels
    distances: Array
    """To the other mask, in the grid's unit; infinite when that is empty."""
    classes: Array
    astray: Array
    """Which points of this mask's centreline the other mask does not come near."""


@dataclass(frozen=True, eq=False)
class ErrorMap:
    extra: Excess
    lacking: Excess

    def _dense(self, extra: Array, lacking: Array) -> Array:
        array = np.zeros(self.extra.voxels.shape, extra.dtype)
        array[self.extra.voxels.at], array[self.lacking.voxels.at] = extra, lacking
        return array

    def classes(self) -> Array:
        """An `Error` at each voxel, or 0."""
        return self._dense(self.extra.classes, self.lacking.classes)

    def signed(self) -> Array:
        """The distance to the other mask: positive where too wide, negative where too narrow."""
        return self._dense(self.extra.distances.astype(np.float32), -self.lacking.distances)


def error_map(mask: Vessels, reference: Vessels) -> ErrorMap:
    return ErrorMap(
        _excess(mask, reference, Error.WIDE, Error.VERY_WIDE, Error.INVENTED),
        _excess(reference, mask, Error.NARROW, Error.VERY_NARROW, Error.MISSED),
    )


def _excess(one: Vessels, other: Vessels, small: Error, large: Error, whole: Error) -> Excess:
    """A voxel is part of a whole branch, not of a shifted edge, when the centreline nearest it is astray."""
    apart, line = ~other.all.holds(one.all), one.centreline
    voxels = one.all[apart]
    to_other = nearest(other.all.surface.points, np.vstack([voxels.points, line.points]))[0]
    distances, line_distances = to_other[: len(voxels)], to_other[len(voxels) :]
    outside = other.all.rows_of(one.indices_of(line.points)) < 0
    astray = outside & (line_distances > _ASTRAY_VOXELS * one.voxel)
    classes = np.where(distances > LARGE[one.geometry.unit] + 1e-6, large, small).astype(np.uint8)
    if astray.any():
        classes[astray[nearest(line.points, voxels.points)[1]] & ~one.is_aorta[apart]] = whole
    classes[np.isinf(distances)] = whole
    return Excess(voxels, distances, classes, astray)
