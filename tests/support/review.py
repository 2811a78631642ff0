from dataclasses import replace

import numpy as np
from scipy import ndimage

from napari_vesselseg.editing.brushes import brush
from napari_vesselseg.review.record import Coverage
from napari_vesselseg.review.study import Study


def prediction(mask):
    """`mask` as a model would give it, with soft edges."""
    probability = ndimage.gaussian_filter((mask.mask > 0).astype(np.float32), 1.5).astype(np.float16)
    values = np.where(probability > 0.5, ndimage.grey_dilation(mask.mask, 3), 0).astype(np.uint8)
    return replace(
        mask, mask=values, probability=probability, model="test", classes=mask.classes or {255: "vessel"}
    )


def stroke(document, index, value, frame=0):
    document.apply(brush(document.subject(frame), index, 6, value), frame)


def review(path, mask, covers=None, note="", calibration=None):
    """Store a review of the scan at `path`, approved if it `covers` something."""
    stored = Study.open([path]).entries[0].open()
    stored.document.replace_mask(mask)
    stored.document.set_note(note)
    stored.document.calibrate(calibration)
    if covers:
        stored.document.decide("approved", "reviewer", Coverage(**covers))
    stored.save()
    stored.shelf.release()
    return stored.document
