"""A ranked list of places to check."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from napari_vesselseg.analysis.boundary import LARGE, Error, ErrorMap, Excess
from napari_vesselseg.analysis.breaks import find_breaks, reach_of
from napari_vesselseg.analysis.measuring.measurement import Measurement
from napari_vesselseg.analysis.suspicion import chance_invented, chance_missed, faint_lines
from napari_vesselseg.analysis.vessels import Vessels
from napari_vesselseg.analysis.voxels import components, nearest
from napari_vesselseg.scan import Array
from napari_vesselseg.scan.geometry import length_in_words

Trouble = Literal[
    "break",
    "missed branch",
    "invented branch",
    "loose piece",
    "doubtful stretch",
    "too wide",
    "too narrow",
    "narrowing",
    "stop",
]

MOST_PLACES = 10
_LEAST_WEIGHT = 4.0


@dataclass(frozen=True)
class Place:
    trouble: Trouble
    position: tuple[int, ...]
    """An index into the frame or volume."""
    size: float
    """In the grid's unit: its length, how far an edge is off, or a stop's width. Of a narrowing, percent."""
    unit: str
    certain: bool
    """True when a reference shows it, and False when it is a guess."""

    def __str__(self) -> str:
        if self.trouble == "narrowing":
            return f"Narrowing of {self.size:.0f}%"
        if self.trouble == "stop":
            return f"Possible occlusion: a vessel {length_in_words(self.size, self.unit)} wide stops"
        guessed = not self.certain and self.trouble in ("break", "missed branch")
        words = f"Possible {self.trouble}" if guessed else self.trouble.capitalize()
        joint = " by" if self.trouble.startswith("too") else ","
        return f"{words}{joint} {length_in_words(self.size, self.unit)}"


@dataclass(frozen=True, eq=False)
class _Lead:
    trouble: Trouble
    points: Array
    weights: Array
    """About how many wrong centreline voxels each point stands for."""
    size: float


def places_from_reference(mask: Vessels, reference: Vessels, errors: ErrorMap) -> list[Place]:
    leads = [
        *_astray(reference, errors.lacking, "missed branch"),
        *_astray(mask, errors.extra, "invented branch"),
        *_edges(errors.extra, Error.VERY_WIDE, "too wide", mask),
        *_edges(errors.lacking, Error.VERY_NARROW, "too narrow", mask),
    ]
    missed = reference.centreline.points[errors.lacking.astray]
    for gap in _breaks(mask):  # those too short to leave any of the reference's centreline astray
        is_bridged = (reference.all.rows_of(mask.indices_of(gap.points)) >= 0).all()
        leads += [gap] * bool(is_bridged and nearest(missed, gap.points)[0].min() > 3 * mask.voxel)
    return _rank(leads, mask, certain=True)


def places_from_model(
    mask: Vessels, probability: Array | None = None, settled: Array | None = None
) -> list[Place]:
    """Without `probability`, only the mask's shape is used. What has been `settled` is not doubted."""
    leads = list(_breaks(mask))
    for lead in _guesses(mask, probability):
        still_open = True if settled is None else settled[tuple(mask.indices_of(lead.points).T)] == 0
        leads.append(replace(lead, weights=lead.weights * still_open))
    return _rank(leads, mask, certain=False)


def places_from_measurement(measurement: Measurement) -> list[Place]:
    """Gaps are among the other places already, as breaks."""
    grid = measurement.geometry
    found: list[tuple[Trouble, Array, float]] = [
        ("stop", gap.point, gap.diameter) for gap in measurement.gaps if gap.kind == "stop"
    ]
    found += [("narrowing", lesion.point, lesion.percent()) for lesion in measurement.lesions]
    return [
        Place(
            trouble,
            tuple(np.rint(point / grid.spacing).astype(int).tolist()),
            round(size, 1),
            grid.unit,
            False,
        )
        for trouble, point, size in found
    ]


def _rank(leads: list[_Lead], mask: Vessels, *, certain: bool) -> list[Place]:
    """Take the neighbourhood that holds the most weight, empty it, and repeat.

    A break names its neighbourhood, whatever else is there: it may be an occlusion.
    """
    if not leads:
        return []
    points, weights = (
        np.vstack([lead.points for lead in leads]),
        np.concatenate([lead.weights for lead in leads]),
    )
    owners = np.repeat(np.arange(len(leads)), [len(lead.points) for lead in leads])
    tree = KDTree(points)
    pairs = tree.query_pairs(reach_of(mask.geometry), output_type="ndarray")
    a, b = np.vstack([pairs, pairs[:, ::-1], np.arange(len(points)).repeat(2).reshape(-1, 2)]).T
    places: list[Place] = []
    while len(places) < MOST_PLACES:
        held = np.bincount(a, weights[b]) * (weights > 0)
        if held.max() < min(_LEAST_WEIGHT, reach_of(mask.geometry) / mask.voxel / 4):
            break
        near = b[a == held.argmax()]
        shares = np.bincount(owners[near], weights[near])
        best = max(np.flatnonzero(shares), key=lambda n: (leads[n].trouble == "break", shares[n]))
        own = near[owners[near] == best]
        lead = leads[best]
        centre = (
            lead.points[len(lead.points) // 2] if lead.trouble == "break" else points[own[held[own].argmax()]]
        )
        position = tuple(mask.indices_of(centre).tolist())
        places.append(Place(lead.trouble, position, lead.size, mask.geometry.unit, certain))
        weights[near] = 0
        weights[owners == best] = 0  # one line for one branch, however long
    return places


def _runs(points: Array, step: float) -> Iterator[Array]:
    """The rows of each cluster of points that lie within `step` of one another."""
    if len(points):
        labels = components(len(points), KDTree(points).query_pairs(step, output_type="ndarray"))
        yield from np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])


def _astray(one: Vessels, excess: Excess, whole: Trouble) -> Iterator[_Lead]:
    """A missed stretch is a break when the mask goes on at two places that it touches."""
    line, step = one.centreline, 2 * one.geometry.spacing.max()
    points, strides = line.points[excess.astray], line.strides[excess.astray]
    kept = line.points[~excess.astray]
    for run in _runs(points, step):
        trouble = whole
        if whole == "missed branch":
            touched = kept[nearest(points[run], kept)[0] <= step]
            trouble = "break" if len(list(_runs(touched, step))) > 1 else whole
        weight = 1 + (10 / len(run) if trouble == "break" else 0)
        yield _Lead(trouble, points[run], np.full(len(run), weight), strides[run].sum())


def _edges(excess: Excess, error: Error, trouble: Trouble, mask: Vessels) -> Iterator[_Lead]:
    chosen = excess.classes == error
    voxels, distances = excess.voxels[chosen], excess.distances[chosen]
    # One point for each cell of a coarse grid, so that an aorta is no more work than a vessel.
    coarse = (voxels.points // (reach_of(mask.geometry) / 4)).astype(int)
    keys = np.ravel_multi_index(tuple(coarse.T), coarse.max(0, initial=0) + 1)
    _, firsts, cells = np.unique(keys, return_index=True, return_inverse=True)
    worst = np.zeros(len(firsts))
    np.maximum.at(worst, cells, distances)
    for run in _runs(voxels.points[firsts], reach_of(mask.geometry) / 2):
        weights = np.minimum(worst[run] / LARGE[mask.geometry.unit], 3) / (mask.geometry.ndim - 1)
        yield _Lead(trouble, voxels.points[firsts[run]], weights, worst[run].max())


def _breaks(mask: Vessels) -> Iterator[_Lead]:
    for one in find_breaks(mask):
        cut_off = min(mask.centreline.piece_lengths[one.pieces].min() / (4 * reach_of(mask.geometry)), 2)
        weight = (_LEAST_WEIGHT + 3 * cut_off) / len(one.points)
        yield _Lead("break", one.points, np.full(len(one.points), weight), one.length)


def _guesses(mask: Vessels, probability: Array | None) -> Iterator[_Lead]:
    """Loose pieces are those off the aorta or, with none to go by, those far shorter than the longest."""
    line = mask.centreline
    strides, lengths = line.strides, line.piece_lengths
    wrong = np.zeros(len(strides)) if probability is None else chance_invented(mask, probability)
    attached = np.ones(len(strides), bool)
    for piece in line.roots:
        if piece not in line.rooted and (line.rooted or lengths[piece] < 0.25 * lengths.max()):
            own = line.pieces == piece
            attached &= ~own
            weights = (
                np.full(own.sum(), 0.2 + _LEAST_WEIGHT / own.sum()) if probability is None else wrong[own]
            )
            yield _Lead("loose piece", line.points[own], weights, lengths[piece] + 2 * line.radii[own].mean())
    if probability is None:
        return
    rows = np.flatnonzero(attached & (wrong > 0.1))
    for run in _runs(line.points[rows], 4 * mask.voxel):
        yield _Lead("doubtful stretch", line.points[rows[run]], wrong[rows[run]], strides[rows[run]].sum())
    faint = faint_lines(mask, probability)
    missed = chance_missed(faint, mask, probability)
    for run in _runs(faint.points, 2 * mask.geometry.spacing.max()):
        span = float(np.linalg.norm(np.ptp(faint.points[run], axis=0)))  # not its length: it may be a tangle
        yield _Lead("missed branch", faint.points[run], missed[run], span + mask.voxel)
