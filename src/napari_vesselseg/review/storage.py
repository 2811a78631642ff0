"""A document on its shelf. New arrays go to new files, and `case.json` then switches to them in one step."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np

from napari_vesselseg.analysis.uncertainty import above
from napari_vesselseg.atomic import replacing
from napari_vesselseg.errors import VesselsegError, damaged
from napari_vesselseg.io.files import WRITABLE, write_array
from napari_vesselseg.io.load import read_raster
from napari_vesselseg.review.document import Document
from napari_vesselseg.review.record import FORMAT_VERSION, RECORD_FILE, Record, Role, fingerprint
from napari_vesselseg.review.shelf import Shelf
from napari_vesselseg.scan import Array, Scan

_OWN_FILE = re.compile(r"((mask|marks|prediction|probability)-\d+|\.[0-9a-f]{12})(\.[a-z]+)*")
_FROM_BYTE = (np.arange(256) / 255).astype(np.float16)
# By a float16's bits. Rounding up at one half would put 0.5 itself above the model's threshold.
_TO_BYTE = np.ceil(np.arange(0x3C01, dtype=np.uint16).view(np.float16).astype(float) * 255 - 0.5).astype(
    np.uint8
)


class StoredCase:
    """Opens the review of `scan`, or begins one. Nothing is written until the document changes."""

    def __init__(self, scan: Scan, shelf: Shelf, source: str, part: str = "") -> None:
        self.shelf, self.document = shelf, Document(scan)
        self.folder: Path | None = None
        self.record = Record(
            source=source, part=part, kind=scan.kind, shape=scan.shape, fingerprint=fingerprint(scan)
        )
        if latest := shelf.latest():
            self.folder, self.record = latest
            self._restore(self.folder)
        self.document.before_change = lambda: shelf.claim(scan.name, self.record.revision)
        self._saved_version, self._saved_mask_version = self.document.version, 0
        self._saved_prediction = self.document.prediction
        self._saving = threading.Lock()

    @property
    def is_saved(self) -> bool:
        return self.document.version == self._saved_version

    @property
    def is_stale(self) -> bool:
        """Whether someone else has saved the case since this was opened."""
        latest = self.shelf.latest()
        return latest is not None and latest[1].revision != self.record.revision

    @property
    def on_spare_shelf(self) -> bool:
        return self.folder not in (None, self.shelf.folders[0])

    def _restore(self, folder: Path) -> None:
        document, record, scan = self.document, self.record, self.document.scan
        if not record.describes(scan):
            cause = "it is not the scan that was reviewed under this name"
            raise VesselsegError(
                scan.origin, cause, f"put the original back, or move {folder} away to start anew"
            )

        def read(name: str) -> Array:
            values = read_raster(folder / name).values
            if values.size != scan.pixels.size or values.dtype != np.uint8:
                raise damaged(folder / name)
            return np.require(values.reshape(scan.shape), requirements=["C", "W"])

        with ThreadPoolExecutor(2) as pool:
            arrays = dict(zip(record.files, pool.map(read, record.files.values()), strict=True))
        document.restore(arrays.get("mask", document.mask), arrays.get("marks", document.marks))
        document.basis, document.decision, document.note = record.basis, record.decision, record.note
        document.markers = record.markers
        document.calibrate(record.calibration)
        if "prediction" in arrays and "probability" in arrays:
            probability, likely = np.zeros(scan.shape, np.float16), arrays["probability"] != 0
            probability[likely] = _FROM_BYTE[arrays["probability"][likely]]
            document.prediction = replace(
                document.segmentation,
                mask=arrays["prediction"],
                probability=probability,
                model=record.basis.model,
            )

    def save(self) -> None:
        """From any thread. On failure the last saved revision is still whole, and the document unchanged."""
        with self._saving:
            if self.is_saved:
                return None
            self.shelf.check_unchanged(self.document.scan.name, self.record.revision)
            failures = []
            for folder in self.shelf.writable:
                try:
                    return self._write(folder)
                except VesselsegError as failure:
                    failures.append(failure)
            raise VesselsegError(
                self.shelf.writable[0], failures[0].cause, "free some space, or use Save mask as"
            )

    def _write(self, folder: Path) -> None:
        document, scan, revision = self.document, self.document.scan, self.record.revision + 1
        files = dict(self.record.files) if folder == self.folder else {}
        arrays: dict[Role, Array] = {}
        with document.lock:
            version, mask_version, prediction = document.version, document.mask_version, document.prediction
            fields = {
                "basis": document.basis,
                "edited": document.edited,
                "decision": document.decision,
                "note": document.note,
                "calibration": document.calibration,
                "markers": document.markers,
                "format_version": FORMAT_VERSION,
            }
            if mask_version != self._saved_mask_version or "mask" not in files:
                files.pop("marks", None)
                arrays["mask"] = document.mask.copy()
                if document.edited:
                    arrays["marks"] = document.marks.copy()
        if prediction is not self._saved_prediction or "prediction" not in files:
            files = {role: name for role, name in files.items() if role in ("mask", "marks")}
            if prediction and prediction.probability is not None:
                arrays |= {"prediction": prediction.mask, "probability": _as_bytes(prediction.probability)}
        files |= {role: f"{role}-{revision}{WRITABLE[scan.kind][0]}" for role in arrays}
        for role, array in arrays.items():
            write_array(folder / files[role], array, scan.kind, scan.geometry)
        now = datetime.now().astimezone()
        record = self.record.model_copy(update={**fields, "files": files, "revision": revision, "saved": now})
        with replacing(folder / RECORD_FILE) as draft:
            draft.write_text(record.model_dump_json(indent=1), "utf-8")
        self.folder, self.record = folder, record
        self._saved_version, self._saved_mask_version, self._saved_prediction = (
            version,
            mask_version,
            prediction,
        )
        _tidy(folder, record)


def _as_bytes(probability: Array) -> Array:
    result, likely = np.zeros(probability.shape, np.uint8), above(probability, 1 / 512)
    result[likely] = _TO_BYTE[probability[likely].view(np.uint16)]
    return result


def _tidy(folder: Path, record: Record) -> None:
    """Delete the arrays of older revisions, and the drafts that a crash left."""
    with suppress(OSError):
        for path in folder.iterdir():
            if _OWN_FILE.fullmatch(path.name) and path.name not in record.files.values():
                path.unlink()
