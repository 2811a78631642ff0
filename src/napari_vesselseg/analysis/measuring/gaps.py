"""Possible occlusions: gaps in a vessel, and vessels that stop while they are still wide."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from napari_vesselseg.analysis.breaks import find_breaks
from napari_vesselseg.analysis.measuring.lumen import Lumen
from napari_vesselseg.analysis.vessels import Vessels
from napari_vesselseg.analysis.voxels import components
from napari_vesselseg.scan import Array

WIDE_MM = 2.0


@dataclass(frozen=True, eq=False)
class Gap:
    kind: Literal["gap", "stop"]
    point: Array
    diameter: float
    """Of the vessel that leads up to it."""
    length: float | None = None


def find_gaps(vessels: Vessels, lumens: list[Lumen], mm: float) -> list[Gap]:
    """The widest first. An end at the edge of the scan is no stop, nor is the one at which a tree begins."""
    breaks, grid = find_breaks(vessels), vessels.geometry
    gaps = [Gap("gap", one.points[len(one.points) // 2], one.diameter, one.length) for one in breaks]
    bridged = np.reshape([one.points[[0, -1]] for one in breaks], (-1, grid.ndim))
    count = max((lumen.piece + 1 for lumen in lumens), default=0)
    trees = components(count, np.array([one.pieces for one in breaks], int).reshape(-1, 2))
    ends: list[tuple[bool, float, int, Gap | None]] = []
    for lumen in lumens:
        for ending, way in zip(lumen.endings, (1, -1), strict=True):
            point, own = lumen.points[::way][0], lumen.diameters[::way]
            diameter = float(np.median(own[: lumen.rows_in(lumen.width)]))
            if (
                ending == "junction"
                or np.linalg.norm(bridged - point, axis=1).min(initial=np.inf) <= diameter
            ):
                continue
            room = np.minimum(point, grid.spacing * np.subtract(grid.shape, 1) - point).min()
            stops = WIDE_MM * mm < diameter < room and not lumen.shared[::way][0] and ending != "aorta"
            ends.append(
                (
                    ending == "aorta",
                    diameter,
                    trees[lumen.piece],
                    Gap("stop", point, diameter) if stops else None,
                )
            )
    begun = set()
    for _, _, tree, stop in sorted(ends, key=lambda end: end[:2], reverse=True):
        gaps += [stop] if stop and tree in begun else []
        begun.add(tree)
    return sorted(gaps, key=lambda gap: -gap.diameter)
