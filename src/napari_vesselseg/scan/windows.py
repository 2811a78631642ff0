"""Which values of a scan are shown from black to white."""

import numpy as np

from napari_vesselseg.scan.images import Scan

WINDOWS = {
    "Coronary": (-200, 800),
    "Soft tissue": (-160, 240),
    "Calcium and stents": (-300, 1500),
    "Lung": (-1350, 150),
}
"""In Hounsfield units."""


def fitting_window(scan: Scan) -> tuple[float, float]:
    """The coronary window for a CT in HU, and else the range of all but the most extreme exposed pixels."""
    if scan.kind == "volume":
        sample = scan.pixels[::4, ::8, ::8]
        if sample.max() > 255:
            return WINDOWS["Coronary"]
    else:
        frames = scan.pixels.reshape(-1, *scan.geometry.shape)
        sample = frames[:: max(len(frames) // 8, 1), ::3, ::3]
        sample = sample if scan.exposed is None else sample[:, scan.exposed[::3, ::3]]
    low, high = np.percentile(sample, (0.02, 99.8)).tolist()
    return low, high if high > low else low + 1
