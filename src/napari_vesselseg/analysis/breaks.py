"""Short gaps between the pieces of a mask."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from napari_vesselseg.analysis.vessels import Vessels
from napari_vesselseg.scan import Array, Geometry


@dataclass(frozen=True, eq=False)
class Break:
    points: Array
    """From one piece's end to the other's centreline."""
    length: float
    """Of the part outside the mask."""
    pieces: list[int]
    diameter: float
    """Of the vessel that ends."""


def reach_of(geometry: Geometry) -> float:
    """The radius of what a reviewer takes in at one place: 16 px of a 512 px frame, or 6 mm of a CT."""
    if geometry.ndim == 2:
        return float(max(geometry.spacing * geometry.shape) * 16 / 512)
    return 6.0 if geometry.spacing_mm else 12.0


def find_breaks(mask: Vessels) -> list[Break]:
    """The ends that point at another piece, one for each pair. Pieces on the aorta are joined by it."""
    line, reach = mask.centreline, reach_of(mask.geometry)
    ends, tree = set(line.ends), KDTree(line.points)
    gaps: dict[frozenset[int], tuple[float, Array, Array, float]] = {}
    for branch in line.branches:
        for tail in (branch.leaving(node) for node in (branch.start, branch.end) if node in ends):
            heading = tail.points[0] - tail.points[min(8, len(tail.points) - 1)]
            rows = np.array(tree.query_ball_point(tail.points[0], 2 * reach + 6 * tail.radius), int)
            whole = line.rooted if branch.piece in line.rooted else {branch.piece}
            rows = rows[~np.isin(line.pieces[rows], list(whole))]
            jumps = line.points[rows] - tail.points[0]
            spans = np.linalg.norm(jumps, axis=1)
            ahead = jumps @ heading > 0.75 * spans * np.linalg.norm(heading)
            if ahead.any():
                row, span = rows[ahead][spans[ahead].argmin()], spans[ahead].min()
                pair = frozenset((branch.piece, int(line.pieces[row])))
                if pair not in gaps or span < gaps[pair][0]:
                    gaps[pair] = span, tail.points[0], line.points[row], 2 * np.median(tail.radii[:20])
    breaks = []
    for pair, (span, start, end, diameter) in gaps.items():
        points = np.linspace(start, end, int(span / mask.voxel) + 2)
        outside = (mask.all.rows_of(mask.indices_of(points)) < 0).mean() * span
        breaks.append(Break(points, float(max(outside, mask.voxel)), list(pair), float(diameter)))
    return breaks
