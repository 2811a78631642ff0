"""Bringing a mask from elsewhere onto a scan's grid and into the project's values."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from napari_vesselseg.analysis.alignment import onto
from napari_vesselseg.analysis.comparison import with_labels
from napari_vesselseg.errors import ChoiceNeeded
from napari_vesselseg.io.masks import load_mask
from napari_vesselseg.scan import Scan, Segmentation
from napari_vesselseg.scan.labels import CT_CLASSES, SEGMENT_CLASSES, VESSEL, value_of

_MEANINGS = {"coronary": "coronary arteries only", "aorta": "the aorta only"}


def mask_for(scan: Scan, path: Path, labels: str | None = None) -> Segmentation:
    """`labels`, as in "aorta,coronary", names a CT mask's values 1 and 2. It is needed unless both occur."""
    found = onto(load_mask(path, kind=scan.kind), scan.kind, scan.geometry, scan.shape)
    if scan.kind != "volume":
        if 1 < found.mask.max() <= len(SEGMENT_CLASSES):
            return replace(found, classes=dict(SEGMENT_CLASSES))
        is_ours = found.mask.max() == VESSEL  # which may have named some of its branches
        return replace(
            found,
            mask=found.mask if is_ours else (found.mask > 0) * np.uint8(VESSEL),
            classes={VESSEL: "vessel"},
        )
    if labels:
        names = [name.strip().lower() for name in labels.split(",")]
        is_one_kind = len(names) == 1 and not found.classes
        found = with_labels(replace(found, mask=np.minimum(found.mask, 1)) if is_one_kind else found, names)
    elif not found.classes:
        raise ChoiceNeeded(path, "it does not say which vessels it marks", "labels", _MEANINGS)
    mask = np.zeros(scan.shape, np.uint8)
    covered = {value: name for value, name in CT_CLASSES.items() if name in found.classes.values()}
    for old, name in found.classes.items():
        mask[found.mask == old] = value_of(name, CT_CLASSES) or 0
    return replace(found, mask=mask, classes=covered)
