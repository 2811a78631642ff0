"""Whole simulated scans."""

import numpy as np
from numpy.typing import ArrayLike

from napari_vesselseg.scan import Geometry, Scan, Segmentation
from napari_vesselseg.scan.geometry import AXIAL
from napari_vesselseg.scan.labels import CT_CLASSES
from napari_vesselseg.simulate.ct.anatomy import Anatomy, make_anatomy
from napari_vesselseg.simulate.ct.protocol import Protocol
from napari_vesselseg.simulate.ct.scanner import expose

_CORNER, _EXTENT = np.array([-80.0, -72.0, -62.0]), np.array([136.0, 160.0, 160.0])


def simulate_ct(seed: int = 0, spacing_mm: ArrayLike = (0.8, 0.7, 0.7)) -> tuple[Scan, Segmentation]:
    """A good scan of a heart whose only disease is one stenosis of 50%."""
    return _scanned(make_anatomy(seed, diseased=False), Protocol(), spacing_mm, np.random.default_rng(seed))


def random_ct(seed: int, protocol: Protocol | None = None) -> tuple[Scan, Segmentation]:
    """Any heart and, unless it is given, any protocol."""
    random = np.random.default_rng([seed, 4])
    drawn = Protocol.drawn(random)
    protocol = protocol or drawn
    pixel_mm = max(0.5, 1.4 * protocol.blur_mm)
    return _scanned(make_anatomy(seed), protocol, (protocol.slice_mm, pixel_mm, pixel_mm), random)


def _scanned(
    anatomy: Anatomy, protocol: Protocol, spacing_mm: ArrayLike, random: np.random.Generator
) -> tuple[Scan, Segmentation]:
    shape = tuple(int(side) for side in _EXTENT / spacing_mm)
    grid = Geometry.placed(shape, spacing_mm, _CORNER[::-1], AXIAL, "simulated")
    hu, mask = expose(anatomy, grid, protocol, random)
    return Scan(hu, "volume", grid, "simulated CT"), Segmentation(
        mask, "volume", grid, dict(CT_CLASSES), name="truth"
    )
