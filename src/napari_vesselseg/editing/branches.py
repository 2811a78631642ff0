"""One click on a branch: remove it, or name it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from skimage.segmentation import flood

from napari_vesselseg.analysis.centreline import Branch, Centreline, find_centreline
from napari_vesselseg.analysis.voxels import Voxels, components, deepest
from napari_vesselseg.editing.edit import Edit, Subject
from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.scan import Array
from napari_vesselseg.scan.tubes import distance_along

_SNAP = 10  # how far a click may miss, in the subject's scale


@dataclass(frozen=True, eq=False)
class _Hit:
    """The connected piece under a click, and for an artery the branch."""

    piece: Voxels
    line: Centreline | None = None
    branch: int = 0
    share: float = 1
    """Of all the arteries' voxels."""


def _branch_of(line: Centreline, points: Array) -> Array:
    """Each point goes to the tube that it is deepest in, so that a twig takes none of its parent's wall."""
    owners: Array = line.owners[deepest(line.points, line.radii, points)]
    return owners


def _hit(subject: Subject, index: ArrayLike) -> _Hit:
    point, vessels = subject.point(index), subject.vessels()
    distances = np.linalg.norm(vessels.all.points - point, axis=1)
    if distances.min(initial=np.inf) > _SNAP * subject.scale:
        raise VesselsegError("That point", "it is not on the mask", "choose one on a marked vessel")
    row = distances.argmin()
    if vessels.is_aorta[row]:
        return _Hit(_aortic_piece(subject, vessels.aorta, vessels.all.indices[row]))
    arteries = vessels.arteries
    piece = arteries[arteries.pieces == arteries.pieces[arteries.rows_of(vessels.all.indices[[row]])]]
    line = find_centreline(piece, vessels.aorta)
    branch = _branch_of(line, vessels.all.points[[row]])[0]
    return _Hit(piece, line, int(branch), len(piece) / len(arteries))


def _aortic_piece(subject: Subject, aorta: Voxels, index: Array) -> Voxels:
    """An aorta fills much of its box, where a flood is quicker than a list of neighbours."""
    box = subject.box_around(aorta.points, 0)
    seed = tuple(index - [side.start for side in box])
    return subject.voxels_of(flood(subject.mask[box], seed, connectivity=1), box)


def name_branch(subject: Subject, index: ArrayLike, value: int) -> Edit:
    hit = _hit(subject, index)
    return Edit.setting(
        hit.piece[_branch_of(hit.line, hit.piece.points) == hit.branch] if hit.line else hit.piece, value
    )


def remove_branch(subject: Subject, index: ArrayLike) -> Edit:
    """A loose piece, or a branch and all that hangs from it."""
    hit = _hit(subject, index)
    line = hit.line
    if line is None or _is_loose(subject, hit):
        return Edit.setting(hit.piece, 0)
    doomed = _with_what_hangs(line, hit.branch)
    gone = doomed[_branch_of(line, hit.piece.points)]
    branch = line.branches[hit.branch]
    for node in {branch.start, branch.end}:
        arms = [
            b.leaving(node)
            for b, lost in zip(line.branches, doomed, strict=True)
            if not lost and node in (b.start, b.end)
        ]
        if len(arms) >= 2:
            gone = _with_smooth_wall(subject, hit.piece, gone, branch.leaving(node), arms)
    return Edit.setting(hit.piece[_with_crumbs(hit.piece, gone)], 0)


def _is_loose(subject: Subject, hit: _Hit) -> bool:
    """A small piece goes whole. A large one may be a real tree that only lacks its link."""
    assert hit.line
    is_short = hit.line.length < 150 * subject.scale
    return not hit.line.rooted and hit.share < (0.25 if is_short else 0.1)


def _with_what_hangs(line: Centreline, chosen: int) -> Array:
    """The branch, and the side of it away from the aorta or, with none to go by, the smaller side."""
    ends = np.array([(branch.start, branch.end) for branch in line.branches])
    others: Array = np.arange(len(ends)) != chosen
    sides = components(ends.max() + 1, ends[others])
    near, far = sides[ends[chosen]]
    if near == far:  # part of a loop, as where vessels cross on X-ray
        return ~others
    sizes = np.array([branch.length * branch.radius ** (line.ndim - 1) for branch in line.branches])
    on_near, on_far = (others & (sides[ends[:, 0]] == side) for side in (near, far))
    doomed: Array = ~others | (
        on_far if line.rooted or sizes[on_far].sum() <= sizes[on_near].sum() else on_near
    )
    return doomed


def _with_smooth_wall(
    subject: Subject, piece: Voxels, gone: Array, branch: Branch, arms: list[Branch]
) -> Array:
    """Carry the parent across the junction at the width it has on either side, and cut along that."""
    junction, size = branch.points[0], branch.radii[0]

    def along(arm: Branch, distance: float) -> Array:
        at = distance_along(arm.points)
        return np.array([np.interp(distance, at, column) for column in (*arm.points.T, arm.radii)])

    clear = 1.3 * size + branch.radius + subject.spacing.max()
    parent = sorted(arms, key=lambda arm: -along(arm, 1.5 * clear)[-1])[:2]
    bridges = [
        np.array([along(arm, 2 * clear), along(arm, clear), along(parent[arm is parent[0]], clear)])
        for arm in arms
    ]
    walled = np.any(
        [
            subject.inside(np.add(bridge, np.append(0 * junction, 0.15 * subject.spacing.min()))).holds(piece)
            for bridge in bridges
        ],
        0,
    )
    offsets = piece.points - junction
    axis = along(parent[0], clear)[:-1] - along(parent[1], clear)[:-1]
    axis /= np.linalg.norm(axis) + 1e-9
    outwards = along(branch, clear)[:-1] - junction
    stump = (np.linalg.norm(offsets, axis=1) < clear) & (offsets @ (outwards - axis * (outwards @ axis)) > 0)
    cut: Array = (gone | stump) & ~walled
    return cut


def _with_crumbs(piece: Voxels, gone: Array) -> Array:
    """Also the few voxels that the cut would leave adrift."""
    left = piece[~gone].pieces
    gone = gone.copy()
    gone[~gone] = np.bincount(left)[left] < 3 ** len(piece.shape)
    return gone
