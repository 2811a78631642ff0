"""Joining branches into whole vessels, each of which runs on through its junctions."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from napari_vesselseg.analysis.centreline import Branch, Centreline
from napari_vesselseg.scan import Array
from napari_vesselseg.scan.tubes import distance_along

Ending = Literal["root", "aorta", "junction", "tip"]
"""A root is the free end at which a piece is taken to start."""

_End = tuple[int, int]
"""A branch's index, and 0 for its start or 1 for its end."""

_CROSSING = 0.6  # the least straightness of a second vessel through a junction


@dataclass(frozen=True, eq=False)
class Route:
    tube: Array
    """Rows of a centre and a rough radius, leading away from the root."""
    piece: int
    endings: tuple[Ending, Ending]


def find_routes(line: Centreline) -> list[Route]:
    """Every branch lies on one route."""
    meeting: dict[int, list[_End]] = defaultdict(list)
    for index, branch in enumerate(line.branches):
        meeting[branch.start].append((index, 0))
        meeting[branch.end].append((index, 1))
    onward: dict[_End, _End] = {}
    for ends in meeting.values():
        onward |= _pairs(line, ends)
    taken: set[int] = set()

    def beyond(end: _End) -> tuple[list[Array], Ending]:
        tubes = []
        while end in onward and onward[end][0] not in taken:
            index, side = onward[end]
            taken.add(index)
            tubes.append(_tube(line.branches[index], side)[1:])
            end = index, 1 - side
        branch = line.branches[end[0]]
        node = (branch.start, branch.end)[end[1]]
        if len(meeting[node]) > 1:
            return tubes, "junction"
        if node != line.roots[branch.piece]:
            return tubes, "tip"
        return tubes, "aorta" if branch.piece in line.rooted else "root"

    routes = []
    for index, branch in enumerate(line.branches):
        if index not in taken:
            taken.add(index)
            (after, last), (before, first) = beyond((index, 1)), beyond((index, 0))
            tubes = [*(tube[::-1] for tube in before[::-1]), _tube(branch, 0), *after]
            routes.append(Route(np.vstack(tubes), branch.piece, (first, last)))
    return routes


def _tube(branch: Branch, side: int) -> Array:
    return np.column_stack([branch.points, branch.radii])[:: 1 - 2 * side]


def _pairs(line: Centreline, ends: list[_End]) -> dict[_End, _End]:
    """Which branch goes on as which at a junction: the straightest and widest, the way the blood flows."""
    if len(ends) < 2:
        return {}
    headings, widths = {}, {}
    for end in ends:
        tube = _tube(line.branches[end[0]], end[1])
        reach = np.searchsorted(distance_along(tube[:, :-1]), tube[0, -1] * np.array([1, 4, 12]))
        near, far, last = reach.clip(0, len(tube) - 1)
        heading = tube[far, :-1] - tube[near if far > 2 * near else 0, :-1]
        headings[end] = heading / (np.linalg.norm(heading) + 1e-9)
        widths[end] = np.sort(tube[near : last + 1, -1])[(last - near) * 3 // 4]

    def merit(pair: tuple[_End, _End]) -> float:
        a, b = pair
        width = min(widths[a], widths[b]) / max(widths.values())
        return float(-headings[a] @ headings[b] + 1.5 * width + 0.5 * (a[1] != b[1]))

    onward: dict[_End, _End] = {}
    for a, b in sorted(combinations(ends, 2), key=merit, reverse=True):
        crosses = line.ndim == 2 and -headings[a] @ headings[b] > _CROSSING
        if a not in onward and b not in onward and (crosses or not onward):
            onward |= {a: b, b: a}
    return onward
