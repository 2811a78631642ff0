"""Which frame of a cine holds the most contrast, before any model has run."""

import numpy as np
from scipy import ndimage

from napari_vesselseg.scan import Scan

_SIDE = 128


def best_filled_frame(scan: Scan) -> int:
    """The frame with the most thin, dark structure, measured on a copy about 128 px wide."""
    step = max(max(scan.geometry.shape) // _SIDE, 1)
    small = scan.pixels[:, ::step, ::step].astype(np.float32)
    small = ndimage.uniform_filter(small, (1, 2, 2))
    small /= np.abs(small).mean((1, 2), keepdims=True) + 1e-6  # exposure changes during a run
    thin = ndimage.black_tophat(small, (1, 7, 7))
    noise = np.median(thin, (1, 2), keepdims=True)
    return int(np.maximum(thin - 3 * noise, 0).sum((1, 2)).argmax())
