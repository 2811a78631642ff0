"""One case as the exports see it."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydicom import Dataset

from napari_vesselseg.analysis.measuring.measurement import Measurement
from napari_vesselseg.analysis.measuring.wording import RESEARCH_ONLY, approval
from napari_vesselseg.io.ct_series import Series
from napari_vesselseg.io.dicom import read_header
from napari_vesselseg.io.formats import format_of
from napari_vesselseg.review.document import Document
from napari_vesselseg.review.measuring import Annotations, fullest_frame
from napari_vesselseg.scan import Scan
from napari_vesselseg.scan.labels import SEGMENT_CLASSES


@dataclass(frozen=True, eq=False)
class Exported:
    document: Document
    number: int
    """Its place in the study, which is all that a report or a data set calls it."""
    series: Series | None = None
    """The slices of a CT that was read from DICOM."""
    shown_frame: int | None = None

    @property
    def scan(self) -> Scan:
        return self.document.scan

    @cached_property
    def classes(self) -> dict[int, str]:
        """The name of each value that the mask holds."""
        mask, known = self.document.mask, self.document.classes
        values = np.unique(mask[mask != 0]).tolist()
        return {value: known.get(value) or SEGMENT_CLASSES.get(value, "vessel") for value in values}

    @property
    def is_approved(self) -> bool:
        return self.document.decision is not None and self.document.decision.verdict == "approved"

    @property
    def status(self) -> str:
        return f"{RESEARCH_ONLY}. {approval(self.is_approved)}"

    @cached_property
    def frames(self) -> list[int]:
        """Those that are measured: the ones approved, unless all are, with markers, or on screen; or else
        the fullest."""
        decision, mask = self.document.decision, self.document.segmentation
        approved = decision.covers.frames if self.is_approved and decision and decision.covers else None
        chosen = {*(approved if approved and len(approved) < len(mask.mask) else ())}
        chosen |= {one.frame for one in self.document.markers}
        chosen |= set() if self.shown_frame is None else {self.shown_frame}
        return sorted(chosen) or [fullest_frame(mask)]

    @cached_property
    def measurements(self) -> dict[int, Measurement]:
        annotations = Annotations.of(self.document)
        return {frame: annotations.measure(self.document.segmentation, frame) for frame in self.frames}

    @cached_property
    def header(self) -> Dataset | None:
        """Of its first DICOM file."""
        first = next(iter(self.scan.sources), None)
        return read_header(first) if first and format_of(first) == "dicom" else None

    def without_identity(self, text: str) -> str:
        """A note or a file's name, less the patient's name and ID as the DICOM header has them."""
        header = self.header or Dataset()
        words = [
            *re.split(r"[\^=,\s]+", str(header.get("PatientName") or "")),
            str(header.get("PatientID") or ""),
        ]
        for word in sorted((word for word in words if len(word) > 1), key=len, reverse=True):
            text = re.sub(rf"(?<![^\W_]){re.escape(word)}(?![^\W\d_])", "[patient]", text, flags=re.I)
        return text
