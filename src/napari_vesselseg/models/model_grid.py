"""The grid on which CTN sees a scan."""

import numpy as np

from napari_vesselseg.models.card import CtnSpec
from napari_vesselseg.scan import Array, Geometry, Scan
from napari_vesselseg.scan.grids import axial_grid, resample, resized_grid


def on_model_grid(scan: Scan, spec: CtnSpec) -> tuple[Array, Geometry]:
    """The scan's Hounsfield units in LPS, at the model's spacing or size."""
    source = scan.geometry
    grid = resized_grid(source, spec.resize_to) if spec.resize_to else axial_grid(source, spec.spacing_mm)
    signed = scan.pixels if scan.pixels.dtype.kind in "if" else scan.pixels.astype(np.int32)
    # Filling with the scan's own floor keeps an oblique scan that was floored at 0 HU consistent.
    return resample(signed, source, grid, outside=min(float(signed.min()), 0)), grid
