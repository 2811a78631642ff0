"""Dropping specks. Nothing is joined or filled, and a piece is judged by its own size alone, so that
a gap stays a gap and the vessel beyond it stays too."""

import numpy as np
from scipy import ndimage

from napari_vesselseg.scan import Array
from napari_vesselseg.scan.grids import bounding_box
from napari_vesselseg.scan.labels import AORTA

SPECK_MM = 3.0
SPECK_OF_FRAME = 8 / 512
AORTA_SPECK_MM = 20.0


def drop_frame_specks(mask: Array) -> None:
    """In place: the pieces that fit in 8 px of a 512 px frame."""
    _drop(mask, 1 / np.array(mask.shape), SPECK_OF_FRAME, None)


def drop_volume_specks(mask: Array, spacing_mm: Array) -> None:
    """In place: the pieces that fit in 3 mm, and those of aorta alone that fit in 20 mm."""
    _drop(mask, spacing_mm, SPECK_MM, AORTA_SPECK_MM)


def _drop(mask: Array, spacing: Array, least: float, least_aorta: float | None) -> None:
    if (box := bounding_box(mask)) is None:
        return
    mask = mask[box]
    pieces, _ = ndimage.label(mask, np.ones((3,) * mask.ndim))
    for label, around in enumerate(ndimage.find_objects(pieces), 1):
        extent = max((side.stop - side.start) * step for side, step in zip(around, spacing, strict=True))
        if extent <= (least_aorta or least):
            piece = pieces[around] == label
            if extent <= least or (mask[around][piece] == AORTA).all():
                mask[around][piece] = 0
