"""Tubes: rows of a centre and a radius, in the grid's unit, with the first sample at zero."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from napari_vesselseg.scan.geometry import Array

_ROWS = 12


def distance_along(points: Array) -> Array:
    return np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])


def resampled(tube: Array, step: float) -> Array:
    """The same tube with a row about every `step`."""
    along = distance_along(tube[:, :-1])
    at = np.linspace(0, along[-1], int(along[-1] / step) + 2)
    return np.column_stack([np.interp(at, along, column) for column in tube.T])


def smoothed(rows: Array, sigma: float, *, keep_ends: bool = True) -> Array:
    """A Gaussian along the rows. With `keep_ends`, the first and last stay where they are."""
    margin, last = round(3 * sigma), len(rows) - 1
    at = np.arange(-margin, last + margin + 1)
    edge = at.clip(0, last)
    mirrored = rows[(2 * edge - at).clip(0, last)]
    padded = 2 * rows[edge] - mirrored if keep_ends else mirrored
    kernel = np.exp(-0.5 * (np.arange(-margin, margin + 1) / sigma) ** 2)
    result = np.column_stack([np.convolve(column, kernel / kernel.sum(), "valid") for column in padded.T])
    if keep_ends:
        result[0], result[-1] = rows[0], rows[-1]
    return result


def half_chords(shape: tuple[int, ...], spacing: ArrayLike, tubes: Iterable[Array]) -> Array:
    """Half the length of a ray through the tubes at each sample: positive inside, zero outside."""
    steps = np.broadcast_to(np.asarray(spacing, float), len(shape))
    squares = np.zeros(shape, np.float32)
    for tube in tubes:
        dense = resampled(tube, max(steps.min(), np.min(tube[:, -1])) / 4)
        for start in range(0, len(dense), _ROWS):
            centres, radii = dense[start : start + _ROWS, :-1], dense[start : start + _ROWS, -1:]
            low = np.clip(np.ceil((centres - radii).min(0) / steps), 0, shape).astype(int)
            high = np.clip(np.floor((centres + radii).max(0) / steps) + 1, low, shape).astype(int)
            box = tuple(map(slice, low, high, strict=True))
            inside = radii[:, 0] ** 2
            for index, step, centre in zip(np.ogrid[box], steps, centres.T, strict=True):
                inside = inside - (index[..., None] * step - centre) ** 2
            np.maximum(squares[box], inside.max(-1), out=squares[box])
    return np.sqrt(squares, out=squares)
