"""The centreline graph of a frame's or a volume's vessels."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import heappop, heappush
from statistics import median

import numpy as np

from napari_vesselseg.analysis.chains import link, prune
from napari_vesselseg.analysis.thinning import thin
from napari_vesselseg.analysis.voxels import Voxels, nearest
from napari_vesselseg.scan import Array
from napari_vesselseg.scan.tubes import distance_along, smoothed

SPUR_VOXELS = 3
"""By default, a spur must reach this far past its parent's wall to count as a branch."""


@dataclass(frozen=True, eq=False)
class Branch:
    """A run between two nodes, leading away from its tree's root. Lengths are in the grid's unit."""

    points: Array
    """Index times spacing, smoothed."""
    radii: Array
    start: int
    end: int
    piece: int
    parent: int | None = None

    @cached_property
    def length(self) -> float:
        return float(distance_along(self.points)[-1])

    @property
    def radius(self) -> float:
        return float(median(self.radii.tolist()))

    def leaving(self, node: int) -> Branch:
        """The same branch, turned if need be to start at `node`."""
        if node == self.start:
            return self
        return replace(self, points=self.points[::-1], radii=self.radii[::-1], start=self.end, end=self.start)


@dataclass(frozen=True, eq=False)
class Centreline:
    branches: list[Branch]
    nodes: dict[int, Array]
    """The position of each end and junction."""
    roots: dict[int, int]
    """Each piece's first node: the one at the aorta, or else its widest end."""
    rooted: set[int]
    """The pieces that start at the aorta."""
    ndim: int

    @property
    def ends(self) -> list[int]:
        return [node for node, degree in _degrees(self.branches).items() if degree == 1]

    @property
    def junctions(self) -> list[int]:
        return [node for node, degree in _degrees(self.branches).items() if degree > 2]

    @property
    def length(self) -> float:
        return sum(branch.length for branch in self.branches)

    @cached_property
    def points(self) -> Array:
        """Of all branches, end to end; `radii` and `owners` run alongside."""
        return np.concatenate([np.empty((0, self.ndim)), *(branch.points for branch in self.branches)])

    @cached_property
    def radii(self) -> Array:
        return np.concatenate([np.empty(0), *(branch.radii for branch in self.branches)])

    @cached_property
    def owners(self) -> Array:
        return np.repeat(np.arange(len(self.branches)), [len(branch.points) for branch in self.branches])

    @cached_property
    def pieces(self) -> Array:
        pieces: Array = np.array([branch.piece for branch in self.branches], int)[self.owners]
        return pieces

    @cached_property
    def strides(self) -> Array:
        """The length of centreline that each point stands for."""
        strides: Array = np.array([b.length / len(b.points) for b in self.branches])[self.owners]
        return strides

    @cached_property
    def piece_lengths(self) -> Array:
        return np.bincount(self.pieces, self.strides)


def _degrees(branches: list[Branch]) -> Counter[int]:
    return Counter(node for branch in branches for node in (branch.start, branch.end))


def find_centreline(vessels: Voxels, aorta: Voxels | None = None, spur: float | None = None) -> Centreline:
    """`spur` is how far past its parent's wall a branch must reach, in the grid's unit."""
    skeleton, ndim = thin(vessels), len(vessels.shape)
    if not len(skeleton):
        return Centreline([], {}, {}, set(), ndim)
    clearance = nearest(vessels.wall, skeleton.points)[0]
    spur = SPUR_VOXELS * vessels.spacing.mean() if spur is None else spur
    links = link(skeleton)
    chains = prune(links, skeleton.points, clearance + spur)

    # Two junctions that lie inside one another are one crossing.
    merged = {row: row for chain in chains for row in (chain[0], chain[-1])}
    for chain in [c for c in chains if len(c) < 8 and min(len(links[c[0]]), len(links[c[-1]])) > 2]:
        if distance_along(skeleton.points[chain])[-1] < 0.5 * clearance[chain[0]] + vessels.spacing.max():
            old, new = merged[chain[-1]], merged[chain[0]]
            merged = {row: new if node == old else node for row, node in merged.items()}
            chains.remove(chain)
    chains += [
        [node] for node in set(merged.values()) - {merged[row] for c in chains for row in (c[0], c[-1])}
    ]

    lines = [smoothed(skeleton.points[[merged[c[0]], *c[1:-1], merged[c[-1]]][: len(c)]], 2) for c in chains]
    rough_radii = [median(clearance[chain].tolist()) for chain in chains]
    for index, chain in enumerate(chains):
        for end in (chain[0], chain[-1]):  # each pass turns the line round
            if len(links[end]) == 1:
                lines[index] = _to_the_tip(lines[index], vessels, rough_radii[index])
            lines[index] = lines[index][::-1]
    radii = _radii(lines, vessels, rough_radii)
    branches = [
        Branch(line, widths, merged[chain[0]], merged[chain[-1]], int(skeleton.pieces[chain[0]]))
        for line, widths, chain in zip(lines, radii, chains, strict=True)
    ]
    nodes = {
        node: branch.leaving(node).points[0] for branch in branches for node in (branch.start, branch.end)
    }
    contacts = _aortic_contacts(vessels, aorta, skeleton)
    roots = _roots(branches, nodes, contacts)
    return Centreline(_from_roots(branches, roots), nodes, roots, set(contacts), ndim)


def _to_the_tip(line: Array, vessels: Voxels, radius: float) -> Array:
    """The line with its start carried on to one radius from the vessel's tip.

    Thinning eats as many voxels from a tip as from the sides, which is too much along a coarse axis.
    """
    step, heading = vessels.spacing.min(), line[0] - line[min(5, len(line) - 1)]
    ahead = line[0] + np.outer(np.arange(1, 40) * step, heading / (np.linalg.norm(heading) + 1e-9))
    inside = vessels.rows_of(np.rint(ahead / vessels.spacing).astype(int).clip(-1, vessels.shape)) >= 0
    return np.vstack([ahead[: max(int(inside.argmin() - radius / step), 0)][::-1], line])


def _radii(lines: list[Array], vessels: Voxels, clearances: list[float]) -> list[Array]:
    """The mean distance to the wall around each point. The least distance would be biased low."""
    points = np.concatenate(lines)
    distances, owners = nearest(points, vessels.wall)
    sums = np.column_stack([np.bincount(owners, weights, len(points)) for weights in (distances, None)])
    parts = np.split(sums, np.cumsum([len(line) for line in lines])[:-1])
    radii = []
    for part, clearance in zip(parts, clearances, strict=True):
        total, count = smoothed(part, 1, keep_ends=False).T
        radii.append((total + 0.01 * clearance) / (count + 0.01))
    return radii


def _aortic_contacts(vessels: Voxels, aorta: Voxels | None, skeleton: Voxels) -> dict[int, Array]:
    """Where each piece that touches the aorta does so."""
    if aorta is None:
        return {}
    rows, steps = vessels.faces
    touching = vessels.wall[aorta.rows_of(vessels.indices[rows] + steps) >= 0]
    pieces = skeleton.pieces[nearest(skeleton.points, touching)[1]]
    return {int(piece): np.median(touching[pieces == piece], 0) for piece in np.unique(pieces)}


def _roots(branches: list[Branch], nodes: dict[int, Array], contacts: dict[int, Array]) -> dict[int, int]:
    degrees = _degrees(branches)
    candidates = defaultdict(list)
    for branch in branches:
        for node in (branch.start, branch.end):
            if branch.piece in contacts:
                merit = -float(np.linalg.norm(nodes[node] - contacts[branch.piece]))
            else:
                merit = median(branch.leaving(node).radii[:20].tolist()) if degrees[node] == 1 else 0
            candidates[branch.piece].append((merit, node))
    return {piece: max(rivals)[1] for piece, rivals in candidates.items()}


def _from_roots(branches: list[Branch], roots: dict[int, int]) -> list[Branch]:
    """The branches turned away from the roots, nearest first, each after its parent."""
    meeting = defaultdict(list)
    for index, branch in enumerate(branches):
        for node in (branch.start, branch.end):
            meeting[node].append(index)
    ordered: list[Branch] = []
    taken: set[int] = set()
    frontier = sorted((0.0, node, -1) for node in roots.values())
    while frontier:
        distance, node, parent = heappop(frontier)
        for index in meeting[node]:
            if index not in taken:
                taken.add(index)
                ordered.append(replace(branches[index].leaving(node), parent=None if parent < 0 else parent))
                heappush(frontier, (distance + ordered[-1].length, ordered[-1].end, len(ordered) - 1))
    return ordered
