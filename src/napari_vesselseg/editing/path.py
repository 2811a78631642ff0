"""The course of a vessel between two points."""

from itertools import pairwise

import numpy as np
from scipy import ndimage
from skimage.graph import MCP_Geometric

from napari_vesselseg.editing.edit import Subject
from napari_vesselseg.scan import Array

_MOST_CELLS = {2: 45_000, 3: 300_000}
_CALCIUM_HU = 700


def brightness(pixels: Array) -> Array:
    """Contrast as a positive signal. On CT, air and calcium are clipped so that they do not dominate."""
    return (
        -pixels.astype(np.float32) if pixels.ndim == 2 else pixels.astype(np.float32).clip(-50, _CALCIUM_HU)
    )


def find_path(subject: Subject, start: Array, end: Array) -> Array:
    """The cheapest way along thin, contrasted structure, in the grid's unit."""
    ends, ndim = np.array([start, end]), len(start)
    box = subject.box_around(ends, 16 * subject.scale + 0.45 * np.linalg.norm(end - start))
    corner = [side.start for side in box] * subject.spacing
    extent = (np.array(subject.mask[box].shape) - 1) * subject.spacing
    step = max((ndim - 1) * subject.scale, (extent.prod() / _MOST_CELLS[ndim]) ** (1 / ndim))
    shape = tuple((extent / step).astype(int) + 1)
    nearest_cells = np.ix_(
        *(np.rint(np.arange(n) * step / s).astype(int) for n, s in zip(shape, subject.spacing, strict=True))
    )

    signal = ndimage.affine_transform(
        brightness(subject.pixels[box]), step / subject.spacing, 0, shape, order=1, mode="nearest"
    )
    cells = np.minimum(np.rint((ends - corner) / step).astype(int), np.subtract(shape, 1))
    ridges = _ridges(signal, subject.scale / step)
    at_clicks = [ridges[tuple(slice(max(n - 2, 0), n + 3) for n in cell)].max() for cell in cells]
    likeness = np.clip(ridges / max(np.mean(at_clicks), 1e-9), 0, 1)
    if subject.probability is not None:
        likeness = 0.7 * likeness + 0.3 * np.sqrt(subject.probability[box][nearest_cells].astype(np.float32))
    # A detour along vessels that are already marked must not beat the direct way.
    likeness = np.where(subject.mask[box][nearest_cells], 0.6 * likeness, likeness)

    router = MCP_Geometric((0.2 + likeness) ** -2.0)
    router.find_costs([cells[0]], [cells[1]])
    route = np.array(router.traceback(cells[1])) * step + corner
    return np.vstack([start, route[1:-1], end])


def _ridges(signal: Array, cells_per_scale: float) -> Array:
    """High along the middle of a bright line. The top-hat keeps out the rims of chambers and bones."""
    blurred = [ndimage.gaussian_filter(signal, 1.2 * cells_per_scale, truncate=2.5)]
    for sigma in (2, 4, 6):
        blurred.append(ndimage.gaussian_filter(blurred[-1], sigma * cells_per_scale, truncate=2.5))
    blobs = np.max([fine - coarse for fine, coarse in pairwise(blurred)], 0)
    thin = ndimage.white_tophat(blurred[0], 2 * round(12 * cells_per_scale) + 1)
    ridges: Array = np.minimum(blobs, thin).clip(0)
    return ridges
