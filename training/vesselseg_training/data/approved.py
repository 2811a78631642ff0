"""The approved cases of a study, as far as each approval vouches."""

from collections.abc import Iterable
from functools import partial

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.review.record import Coverage, Record
from napari_vesselseg.review.study import Entry
from napari_vesselseg.scan.labels import SEGMENT_CLASSES, Target
from vesselseg_training.data.examples import Example, Labelled, content_of, outputs_taught
from vesselseg_training.data.patients import patient_of


def coverage_of(record: Record | None) -> Coverage | None:
    return record.decision.covers if record and record.decision and record.status == "approved" else None


def teaches(record: Record | None, is_ct: bool, target: Target) -> bool:
    covers = coverage_of(record)
    if not record or not covers or (record.kind == "volume") != is_ct:
        return False
    if target == "segments":
        return covers.extent == "major" and record.basis.classes.items() >= SEGMENT_CLASSES.items()
    return is_ct or covers.extent == target


def approved_examples(entries: Iterable[Entry], is_ct: bool, target: Target) -> list[Example]:
    return [
        Example(entry.name, partial(_read, entry, target), patient_of(entry.case), is_approved=True)
        for entry in entries
        if teaches(entry.record, is_ct, target)
    ]


def _read(entry: Entry, target: Target) -> list[Labelled]:
    stored = entry.open()
    document, scan, covers = stored.document, stored.document.scan, coverage_of(stored.record)
    if not covers:
        raise VesselsegError(entry.name, "it is no longer approved", "approve it again")
    taught = covers.classes or outputs_taught(target, document.mask)
    content = content_of(scan.pixels)
    if scan.kind != "cine":
        return [Labelled(scan, document.mask, taught, content, document.marks)]
    return [
        Labelled(scan.frame(n), document.mask[n], taught, content, document.marks[n])
        for n in covers.frames or ()
    ]
