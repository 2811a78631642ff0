"""Dropping specks. Nothing is joined or filled, and a piece is judged by itself alone, so that
a gap stays a gap and the vessel beyond it stays too."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from napari_vesselseg.scan import Array
from napari_vesselseg.scan.grids import bounding_box
from napari_vesselseg.scan.labels import AORTA

SPECK_MM = 3.0
SPECK_OF_FRAME = 8 / 512
AORTA_SPECK_MM = 20.0
DOUBTFUL_MM = 10.0
_SURE = 0.97  # of the highest probability in the scan


def drop_frame_specks(mask: Array) -> None:
    """In place: the pieces that fit in 8 px of a 512 px frame."""
    for box, piece, extent in _pieces(mask, 1 / np.array(mask.shape)):
        if extent <= SPECK_OF_FRAME:
            mask[box][piece] = 0


def drop_volume_specks(mask: Array, spacing_mm: Array, probability: Array | None = None) -> None:
    """In place: the pieces that fit in 3 mm, and those of aorta alone that fit in 20 mm. A piece that the
    model is nowhere sure of goes too, if it fits in 10 mm or is aorta alone."""
    pieces = list(_pieces(mask, spacing_mm))
    peaks = [
        1 if probability is None else probability[box][piece].astype(np.float32).max()
        for box, piece, _ in pieces
    ]
    sure = _SURE * max(peaks, default=0)
    for (box, piece, extent), peak in zip(pieces, peaks, strict=True):
        limits = (SPECK_MM, AORTA_SPECK_MM) if peak >= sure else (DOUBTFUL_MM, np.inf)
        if extent <= limits[0] or (extent <= limits[1] and (mask[box][piece] == AORTA).all()):
            mask[box][piece] = 0


def _pieces(mask: Array, spacing: Array) -> Iterator[tuple[tuple[slice, ...], Array, float]]:
    """Each connected piece's box, its voxels in that, and the box's longest side."""
    if (whole := bounding_box(mask)) is None:
        return
    pieces, _ = ndimage.label(mask[whole], np.ones((3,) * mask.ndim))
    for label, around in enumerate(ndimage.find_objects(pieces), 1):
        box = tuple(slice(w.start + a.start, w.start + a.stop) for w, a in zip(whole, around, strict=True))
        extent = max((side.stop - side.start) * step for side, step in zip(box, spacing, strict=True))
        yield box, pieces[around] == label, extent
