"""A case under review: its mask, its history and its decision. Nothing here touches the disk."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

import numpy as np

from napari_vesselseg.analysis.uncertainty import doubt
from napari_vesselseg.editing.edit import Edit, Subject
from napari_vesselseg.editing.sensitivity import MODEL_THRESHOLD, rethreshold
from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.review.record import Basis, Calibration, Coverage, Decision, Markers
from napari_vesselseg.scan import Array, Scan, Segmentation
from napari_vesselseg.scan.labels import CT_CLASSES, Target

EDITED, DRAWN = 1, 2
"""In `marks`: set by the reviewer, and set by the reviewer where the image shows no contrast."""

UNDO_STEPS = 200


@dataclass(frozen=True, eq=False)
class _State:
    """The values at some voxels, and all else that a step changes."""

    where: Array
    mask: Array
    marks: Array
    prediction: Segmentation | None
    basis: Basis


class Document:
    """Changed from one thread; other threads hold `lock` to read it whole."""

    def __init__(self, scan: Scan) -> None:
        self.scan = scan
        self.file_geometry = scan.geometry
        """The scan's before any calibration."""
        self.mask = np.zeros(scan.shape, np.uint8)
        self.marks = np.zeros(scan.shape, np.uint8)
        self.prediction: Segmentation | None = None
        """The model's own mask, which no edit changes."""
        self.basis = Basis()
        self.decision: Decision | None = None
        self.note = ""
        self.calibration: Calibration | None = None
        self.markers: tuple[Markers, ...] = ()
        self.version = 0
        """Counts all changes; `mask_version` those to the arrays."""
        self.mask_version = 0
        self.lock = threading.RLock()
        self.before_change: Callable[[], None] = lambda: None
        """May refuse the change by raising."""
        self.listeners: list[Callable[[], None]] = []
        self._undo: deque[_State] = deque(maxlen=UNDO_STEPS)
        self._redo: list[_State] = []
        self._mark_count = 0
        self.last_changed: Array = np.empty(0, int)
        """The flat indices that the latest step touched."""

    @property
    def classes(self) -> dict[int, str]:
        return CT_CLASSES if self.scan.kind == "volume" else self.basis.classes

    @property
    def segmentation(self) -> Segmentation:
        """The present mask, not a copy."""
        probability = self.prediction.probability if self.prediction else None
        return Segmentation(
            self.mask, self.scan.kind, self.scan.geometry, self.classes, probability, self.scan.name
        )

    @property
    def original(self) -> Segmentation | None:
        """The prediction, at the present calibration."""
        return self.prediction and replace(self.prediction, geometry=self.scan.geometry)

    @property
    def has_mask(self) -> bool:
        return self.prediction is not None or self.edited

    @property
    def edited(self) -> bool:
        return self.basis.threshold != MODEL_THRESHOLD or self._mark_count > 0

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    def approves(self, frame: int = 0) -> bool:
        """Whether an approval vouches for the arteries in this frame or volume."""
        covers = self.decision.covers if self.decision and self.decision.verdict == "approved" else None
        if covers is None:
            return False
        return frame in (covers.frames or (frame,)) and "coronary" in (covers.classes or ("coronary",))

    def edited_frames(self) -> list[int]:
        return (
            [index for index, frame in enumerate(self.marks) if frame.max()]
            if self.scan.kind == "cine"
            else []
        )

    def restore(self, mask: Array, marks: Array) -> None:
        """The arrays that were stored, before any step."""
        self.mask, self.marks, self._mark_count = mask, marks, int(np.count_nonzero(marks))

    def subject(self, frame: int = 0) -> Subject:
        return Subject.of(self.scan, self.mask, self.classes, self.segmentation.probability, frame)

    def apply(self, edit: Edit, frame: int = 0) -> None:
        """One step. An edit that changes nothing is none."""
        where, rows = np.unique(np.ravel_multi_index(edit.at, self.scan.geometry.shape), return_index=True)
        where += frame * self.mask[0].size if self.scan.kind == "cine" else 0
        if np.array_equal(self.mask.take(where), values := edit.values[rows]):
            return
        was_drawn = (self.marks.take(where) == DRAWN) & (values > 0)
        drawn = was_drawn if edit.drawn is None else edit.drawn[rows]
        self._step(_State(where, values, np.where(drawn, DRAWN, EDITED), self.prediction, self.basis))

    def replace_mask(self, mask: Array, classes: dict[int, str] | None = None) -> None:
        """Take a whole mask as the reviewer's own: one that was loaded, or painted with napari's tools."""
        where = np.flatnonzero(mask != self.mask)
        if len(where):
            basis = self.basis if classes is None else self.basis.model_copy(update={"classes": classes})
            self._step(_State(where, mask.take(where), np.full(len(where), EDITED), self.prediction, basis))

    def set_prediction(self, found: Segmentation, target: Target) -> None:
        """Replace the mask, edits included, in a step that can be undone."""
        self.plan_prediction(found, target)()

    def plan_prediction(self, found: Segmentation, target: Target) -> Callable[[], None]:
        """The slow part of `set_prediction`, for another thread. It returns the rest."""
        assert found.probability is not None
        version = self.mask_version
        differs = found.mask != self.mask
        where = np.flatnonzero(np.logical_or(differs, self.marks, out=differs))
        basis = Basis(
            model=found.model,
            target=target,
            classes=found.classes,
            doubt=doubt(found.probability),
            notes=found.notes,
        )
        state = _State(where, found.mask.take(where), np.zeros(len(where), np.uint8), found, basis)
        return lambda: (
            self._step(state) if version == self.mask_version else self.set_prediction(found, target)
        )

    def set_threshold(self, threshold: float) -> None:
        """Mark what the model finds more probable than `threshold`, except at and near edits."""
        if self.prediction and threshold != self.basis.threshold:
            edit = rethreshold(self.prediction, self.marks, self.basis.threshold, threshold)
            where, basis = (
                np.ravel_multi_index(edit.at, self.mask.shape),
                self.basis.model_copy(update={"threshold": threshold}),
            )
            self._step(_State(where, edit.values, self.marks.take(where), self.prediction, basis))

    def undo(self) -> None:
        if self._undo:
            with self._changing():
                self._redo.append(self._swap(self._undo.pop()))

    def redo(self) -> None:
        if self._redo:
            with self._changing():
                self._undo.append(self._swap(self._redo.pop()))

    def decide(
        self, verdict: Literal["approved", "rejected"], reviewer: str, covers: Coverage | None = None
    ) -> None:
        if verdict == "approved":
            self._check_approval(covers)
        with self._changing():
            now = datetime.now().astimezone().replace(microsecond=0)
            self.decision = Decision(
                verdict=verdict, reviewer=reviewer, time=now, model=self.basis.model, covers=covers
            )

    def set_note(self, note: str) -> None:
        if note != self.note:
            with self._changing():
                self.note = note

    def calibrate(self, calibration: Calibration | None) -> None:
        """None goes back to the file's spacing. The mask is the same, so an approval stands."""
        if calibration != self.calibration:
            with self._changing():
                self.calibration = calibration
                geometry = calibration.of(self.file_geometry) if calibration else self.file_geometry
                self.scan = replace(self.scan, geometry=geometry)

    def place_markers(self, markers: Markers, within: float, *, keep: bool = True) -> None:
        """They replace any for a lesion `within` that distance. Without `keep`, those are only removed."""
        spacing = self.scan.geometry.spacing
        others = [
            old
            for old in self.markers
            if old.frame != markers.frame
            or np.linalg.norm(np.subtract(old.lesion, markers.lesion) * spacing) > within
        ]
        with self._changing():
            self.markers = (*others, *[markers] * keep)

    def _check_approval(self, covers: Coverage | None) -> None:
        if not self.has_mask:
            raise VesselsegError(self.scan.name, "it has no mask to approve", "find its vessels first")
        needed = {"frame": ("extent",), "cine": ("extent", "frames"), "volume": ("classes",)}[self.scan.kind]
        if missing := [field for field in needed if not getattr(covers, field, None)]:
            raise VesselsegError(self.scan.name, "the approval covers nothing", f"choose its {missing[0]}")

    def _step(self, state: _State) -> None:
        with self._changing():
            self._undo.append(self._swap(state))
            self._redo.clear()

    def _swap(self, state: _State) -> _State:
        """Take on `state`, and return the one that undoes it."""
        where = state.where
        old = _State(where, self.mask.take(where), self.marks.take(where), self.prediction, self.basis)
        self.mask.put(where, state.mask)
        if state.marks.any() or old.marks.any():  # memory that was never written to costs nothing
            self.marks.put(where, state.marks)
        self.prediction, self.basis = state.prediction, state.basis
        self._mark_count += int(np.count_nonzero(state.marks) - np.count_nonzero(old.marks))
        self.mask_version, self.last_changed = self.mask_version + 1, where
        if self.decision and self.decision.verdict == "approved":
            self.decision = None
        return old

    @contextmanager
    def _changing(self) -> Iterator[None]:
        self.before_change()
        with self.lock:
            yield
            self.version += 1
        for listener in self.listeners:
            listener()
