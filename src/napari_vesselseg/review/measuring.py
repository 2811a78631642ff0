"""Measuring a mask, with what its review knows about it."""

from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from napari_vesselseg.analysis.alignment import onto
from napari_vesselseg.analysis.comparison import with_labels
from napari_vesselseg.analysis.measuring.measurement import Measurement
from napari_vesselseg.analysis.measuring.wording import caveats
from napari_vesselseg.analysis.vessels import Vessels
from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.io.load import load
from napari_vesselseg.io.masks import as_labels, load_mask
from napari_vesselseg.review import calibration
from napari_vesselseg.review.document import DRAWN, Document
from napari_vesselseg.review.record import Markers
from napari_vesselseg.review.study import Study
from napari_vesselseg.scan import Array, Geometry, Kind, Scan, Segmentation
from napari_vesselseg.scan.labels import SEGMENT_CLASSES, ct_classes_in

File = str | PathLike[str]

MOST_VOXELS = 20_000_000


@dataclass(frozen=True, eq=False)
class Annotations:
    """What a review adds to a mask."""

    marks: Array | None = None
    markers: tuple[Markers, ...] = ()

    @classmethod
    def of(cls, document: Document) -> Annotations:
        return cls(document.marks, document.markers)

    def measure(self, mask: Segmentation, frame: int, vessels: Vessels | None = None) -> Measurement:
        """`vessels` is that frame of the mask, where it has been analysed already."""
        vessels, drawn = vessels or Vessels.of(mask, frame), None
        if self.marks is not None:
            drawn = (self.marks[frame] if mask.kind == "cine" else self.marks)[vessels.arteries.at] == DRAWN
        # A mask of 0 and 1 has no names; in ours, a vessel without one is 255.
        has_names = mask.classes.items() >= SEGMENT_CLASSES.items() or vessels.values.max(initial=0) > 1
        markers = [(one.lesion, *one.placed) for one in self.markers if one.frame == frame]
        return Measurement.of(
            vessels, is_named=has_names and mask.kind != "volume", drawn=drawn, markers=markers
        )


def fullest_frame(mask: Segmentation) -> int:
    return int(np.argmax([np.count_nonzero(one) for one in mask.mask])) if mask.kind == "cine" else 0


def described(measurement: Measurement, frame: int | None, approved: bool) -> dict[str, Any]:
    notes = caveats(measurement.geometry, approved)
    return measurement.as_data() | {"frame": frame, "approved": approved, "notes": notes}


def measure(
    mask: Segmentation | Array | File,
    image: Scan | File | None = None,
    *,
    frame: int | None = None,
    pixel_mm: float | None = None,
    labels: str | None = None,
    series: str | int | None = None,
    kind: Kind | None = None,
) -> dict[str, Any]:
    """The branches, gaps and lesions of a mask, as `vesselseg measure --json` prints them.

    `image` gives the calibration: its file's, or the one in its review. If the mask is that review's, the
    approval, markers and drawn stretches come with it. `pixel_mm` calibrates an X-ray mask instead. Of a
    cine, `frame` is measured, counting from 0, or else the frame with the most vessel.
    """
    scan = image if image is None or isinstance(image, Scan) else load(image, series=series, kind=kind)
    found = _as_segmentation(mask, scan, kind)
    if labels and found.kind == "volume":
        found = with_labels(found, [name.strip().lower() for name in labels.split(",")])
    document = None
    if scan:
        found, document = _on_scan(found, scan), _review_of(scan, None if series is None else str(series))
        if document and document.calibration:
            found = replace(found, geometry=document.scan.geometry)
    if pixel_mm is not None:
        if found.kind == "volume":
            raise VesselsegError(found.name, "a volume has its own voxel size", "leave the pixel size out")
        found = replace(found, geometry=calibration.typed(found.geometry, pixel_mm).of(found.geometry))
    frame, count = (
        fullest_frame(found) if frame is None else frame,
        len(found.mask) if found.kind == "cine" else 1,
    )
    if not 0 <= frame < count:
        raise VesselsegError(found.name, f"it has no frame {frame}", f"count from 0 to {count - 1}")
    if document and not np.array_equal(document.segmentation.frame(frame).mask, found.frame(frame).mask):
        document = None
    if document and not labels:
        found = replace(found, classes=document.classes)
    if np.count_nonzero(found.frame(frame).mask) > MOST_VOXELS:
        cause = f"it marks over {MOST_VOXELS:,} voxels, which is no vessel tree"
        raise VesselsegError(found.name, cause, "choose a mask of vessels")
    measurement = (Annotations.of(document) if document else Annotations()).measure(found, frame)
    approved = document is not None and document.approves(frame)
    return described(measurement, frame if found.kind == "cine" else None, approved)


def _as_segmentation(mask: Segmentation | Array | File, scan: Scan | None, kind: Kind | None) -> Segmentation:
    kind = scan.kind if scan else kind
    if isinstance(mask, Segmentation):
        return mask
    if not isinstance(mask, np.ndarray):
        return load_mask(mask, kind=kind)
    if mask.ndim not in (2, 3) or not mask.size:
        raise VesselsegError("The mask", f"its shape is {mask.shape}", "pass a frame, a cine or a volume")
    values = as_labels("The mask", mask.astype(np.uint8) if mask.dtype == bool else mask)
    if values.ndim == 3 and kind != "cine":
        return Segmentation(values, "volume", Geometry(values.shape), ct_classes_in(values), name="The mask")
    return Segmentation(
        values, "frame" if values.ndim == 2 else "cine", Geometry(values.shape[-2:]), name="The mask"
    )


def _on_scan(mask: Segmentation, scan: Scan) -> Segmentation:
    """A scan with no spacing takes its mask's."""
    keeps_own = scan.spacing_mm is None and (mask.kind, mask.mask.shape) == (scan.kind, scan.shape)
    return mask if keeps_own else onto(mask, scan.kind, scan.geometry, scan.shape)


def _review_of(scan: Scan, series: str | None) -> Document | None:
    if not (scan.sources and scan.sources[0].exists()):
        return None
    entry = Study.open(scan.sources[:1]).entries[0]
    if not (entry.record and entry.record.describes(scan)):
        return None
    return entry.open(scan=scan, series=entry.series_of(entry.record) or series).document
