"""Everything measured in one frame or volume, and the same as plain data."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from napari_vesselseg.analysis.measuring.gaps import Gap, find_gaps
from napari_vesselseg.analysis.measuring.lesions import Lesion, find_lesions, with_markers
from napari_vesselseg.analysis.measuring.lumen import Lumen, find_lumens
from napari_vesselseg.analysis.vessels import Vessels
from napari_vesselseg.scan import Array, Geometry
from napari_vesselseg.scan.labels import SEGMENT_CLASSES

Point = tuple[float, ...]
Markers = tuple[Point, Point, Point]
"""Array indices: of a lesion, and of the two markers that the reviewer placed for it."""

_MODEL_SIDE_PX = 512
_USUAL_FRAME_MM, _USUAL_VOXEL_MM = 145, 0.4


@dataclass(frozen=True, eq=False)
class Measurement:
    geometry: Geometry
    lumens: list[Lumen]
    lesions: list[Lesion]
    """The tightest first."""
    gaps: list[Gap]
    is_named: bool
    """Whether the mask's values are segments."""

    @classmethod
    def of(
        cls, vessels: Vessels, *, is_named: bool, drawn: Array | None = None, markers: Iterable[Markers] = ()
    ) -> Measurement:
        """`drawn` says which of the arteries' voxels were drawn with no contrast to go by."""
        grid, voxel, lumens = vessels.geometry, vessels.voxel, find_lumens(vessels, drawn)
        # Each of two edges may be off by half a voxel, or by half a pixel of the frame that a model sees.
        edge = voxel * (max(max(grid.shape) / _MODEL_SIDE_PX, 1) if grid.ndim == 2 else 1)
        lesions = [one for lumen in lumens for one in find_lesions(lumen, voxel, edge, _millimetre(grid))]
        for at, *placed in np.array(list(markers)).reshape(-1, 3, grid.ndim) * grid.spacing:
            apart = [np.linalg.norm(lesion.point - at) / lesion.lumen.width for lesion in lesions]
            if min(apart, default=np.inf) < 1:
                lesions[np.argmin(apart)] = with_markers(lesions[np.argmin(apart)], placed)
        lesions.sort(key=lambda lesion: -lesion.percent())
        return cls(grid, lumens, lesions, find_gaps(vessels, lumens, _millimetre(grid)), is_named)

    @cached_property
    def points(self) -> Array:
        """Of all the lumens, end to end."""
        return np.vstack([np.empty((0, self.geometry.ndim)), *(lumen.points for lumen in self.lumens)])

    def index_of(self, point: Array) -> Point:
        return tuple((point / self.geometry.spacing).round(2).tolist())

    def segment_of(self, values: Array) -> str | None:
        """The commonest name among a stretch's values."""
        return SEGMENT_CLASSES.get(int(np.bincount(values).argmax())) if self.is_named else None

    def as_data(self) -> dict[str, Any]:
        """Branches and lesions are numbered from 1."""
        return {
            "unit": self.geometry.unit,
            "calibration": self.geometry.calibration,
            "branches": [self._branch(number, lumen) for number, lumen in enumerate(self.lumens, 1)],
            "gaps": [self._gap(gap) for gap in self.gaps],
            "lesions": [self.lesion_data(lesion) for lesion in self.lesions],
        }

    def _place(self, point: Array) -> dict[str, Any]:
        index, is_placed = self.index_of(point), self.geometry.origin_mm is not None
        lps = self.geometry.to_world(index).round(2).tolist() if is_placed else None
        return {"position": list(index), "position_lps_mm": lps}

    def _branch(self, number: int, lumen: Lumen) -> dict[str, Any]:
        own = lumen.diameters[lumen.clear] if lumen.clear.any() else lumen.diameters
        return {
            "branch": number,
            "segment": self.segment_of(lumen.values),
            "length": round(lumen.length, 2),
            "mean_diameter": round(float(own.mean()), 3),
            "minimal_diameter": round(float(own.min()), 3),
            "drawn": bool(lumen.drawn.any()),
            "start": list(self.index_of(lumen.points[0])),
            "end": list(self.index_of(lumen.points[-1])),
        }

    def _gap(self, gap: Gap) -> dict[str, Any]:
        length = None if gap.length is None else round(gap.length, 2)
        return {
            "kind": gap.kind,
            "length": length,
            "diameter": round(gap.diameter, 3),
            **self._place(gap.point),
        }

    def lesion_data(self, lesion: Lesion) -> dict[str, Any]:
        area = round(np.pi / 4 * lesion.minimal**2, 3) if self.geometry.ndim == 3 else None
        return {
            "lesion": self.lesions.index(lesion) + 1,
            "branch": self.lumens.index(lesion.lumen) + 1,
            "segment": self.segment_of(lesion.lumen.values[lesion.extent]),
            "minimal_diameter": round(lesion.minimal, 3),
            "reference_diameter": round(lesion.reference, 3),
            "stenosis_percent": round(lesion.percent(), 1),
            "stenosis_range": [round(percent, 1) for percent in lesion.percent_range],
            "length": round(lesion.length, 2),
            "minimal_area": area,
            "too_narrow": lesion.is_too_narrow,
            "drawn": lesion.is_drawn,
            "at_junction": bool(lesion.lumen.shared[lesion.row]),
            "markers_moved": lesion.moved,
            **self._place(lesion.point),
        }


def _millimetre(grid: Geometry) -> float:
    """In the grid's unit. Without calibration it is a usual scan's, which only decides what is listed."""
    if grid.spacing_mm:
        return 1
    return max(grid.shape) / _USUAL_FRAME_MM if grid.ndim == 2 else 1 / _USUAL_VOXEL_MM
