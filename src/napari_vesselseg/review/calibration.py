"""A frame's pixel size, as the reviewer gives it."""

import numpy as np

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.review.record import LEAST_PIXEL_MM, MOST_PIXEL_MM, Calibration
from napari_vesselseg.scan import Array, Geometry

_LEAST_WIDTH_PX = 3


def typed(geometry: Geometry, pixel_mm: float) -> Calibration:
    """`pixel_mm` is a pixel's width. Pixels that are not square keep their shape."""
    return _calibration(geometry.spacing * pixel_mm / geometry.spacing[-1], "typed")


def from_catheter(geometry: Geometry, first: Array, second: Array, french: float) -> Calibration:
    """The two array indices lie on opposite edges of a catheter. One French is a third of a millimetre."""
    if (pixels := np.linalg.norm(second - first)) < _LEAST_WIDTH_PX:
        cause = f"they are under {_LEAST_WIDTH_PX} pixels apart"
        raise VesselsegError("The two clicks", cause, "zoom in, and click the catheter's opposite edges")
    spacing = geometry.spacing * french / 3 / np.linalg.norm((second - first) * geometry.spacing)
    return _calibration(spacing, f"{french:g} F catheter, {pixels:.1f} px wide")


def _calibration(spacing: Array, source: str) -> Calibration:
    if not (spacing.min() >= LEAST_PIXEL_MM and spacing.max() <= MOST_PIXEL_MM):
        cause = f"a pixel of {spacing[-1]:.3g} mm is outside {LEAST_PIXEL_MM} to {MOST_PIXEL_MM} mm"
        raise VesselsegError("The calibration", cause, "check the size that you gave")
    return Calibration(spacing_mm=spacing.tolist(), source=source)
