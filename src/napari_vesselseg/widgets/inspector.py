"""Keeps the overlays, places, meshes and scores of the open case up to date, off the GUI thread."""

from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Literal

from qtpy.QtCore import QObject, Signal

from napari_vesselseg.analysis.comparison import Comparison
from napari_vesselseg.analysis.inspection import Inspection, inspect
from napari_vesselseg.analysis.meshes import Mesh, missed_mesh, vessel_mesh
from napari_vesselseg.analysis.metrics import Scores
from napari_vesselseg.scan import Segmentation
from napari_vesselseg.widgets.jobs import Latest
from napari_vesselseg.widgets.session import Session


@dataclass(frozen=True)
class Look:
    """What the Show section asks for."""

    mask: Literal["outline", "fill", "hidden"] = "outline"
    centreline: bool = False
    overlay: Literal["none", "errors", "uncertainty"] = "none"
    in_3d: bool = False

    @property
    def needs(self) -> tuple[bool, bool]:
        """What changes the analysis. The rest only changes how its result is drawn."""
        return self.overlay == "errors", self.in_3d


class Inspector(QObject):
    changed = Signal()
    scored = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._inspecting, self._scoring = Latest(session.jobs), Latest(session.jobs)
        self.look = Look()
        self.reference: Segmentation | None = None
        """Without one, the errors shown are what the reviewer changed."""
        self.inspection: Inspection | None = None
        self.meshes: tuple[Mesh, Mesh | None] | None = None
        """The mask's, and the missed branches'."""
        self.scores: Scores | None = None
        session.case_changed.connect(self._start_afresh)
        session.mask_changed.connect(self.refresh)
        session.frame_changed.connect(self.refresh)

    @property
    def is_busy(self) -> bool:
        return self._inspecting.running or self._scoring.running

    def _start_afresh(self) -> None:
        document = self._session.document
        self.reference = self.inspection = self.meshes = self.scores = None
        self.look = replace(
            self.look, in_3d=self.look.in_3d and document is not None and document.scan.kind == "volume"
        )
        self.refresh()

    def set_look(self, look: Look) -> None:
        if look != self.look:
            old, self.look = self.look, look
            self.changed.emit()
            if look.needs != old.needs:
                self.refresh()

    def set_reference(self, reference: Segmentation | None) -> None:
        self.reference, self.scores, self.look = reference, None, replace(self.look, overlay="errors")
        self.refresh()

    def _state(self) -> object:
        document = self._session.document
        return document, document and (document.mask_version, document.calibration), self.reference

    def refresh(self) -> None:
        document, look, reference, frame = (
            self._session.document,
            self.look,
            self.reference,
            self._session.frame,
        )
        if document is None or not (document.has_mask or reference):
            self.inspection = self.meshes = self.scores = None
            self.changed.emit()
            return
        state, mask, marks = self._state(), document.segmentation, document.marks
        original = document.original if look.overlay == "errors" else None

        def work() -> tuple[Inspection, tuple[Mesh, Mesh | None] | None]:
            found = inspect(mask, frame, reference=reference, original=original, settled=marks)
            if not look.in_3d:
                return found, None
            if look.overlay == "errors" and found.errors and found.compared:
                return found, (vessel_mesh(found.compared, found.errors), missed_mesh(found.errors))
            return found, (vessel_mesh(found.vessels), None)

        def finished(future: Future[tuple[Inspection, tuple[Mesh, Mesh | None] | None]]) -> None:
            if (state, look.needs) == (self._state(), self.look.needs):
                self.inspection, self.meshes = future.result()
                self.changed.emit()
                self._score(*((mask, reference) if reference else (original, mask)), frame)

        self._inspecting.run(work, finished)

    def _score(self, mask: Segmentation | None, reference: Segmentation, frame: int) -> None:
        self.scores, state = None, self._state()

        def finished(future: Future[Scores]) -> None:
            if (state, frame) == (self._state(), self._session.frame):
                self.scores = future.result()
                self.scored.emit()

        if mask and self.look.overlay == "errors":
            self._scoring.run(
                lambda: Comparison.of(mask.frame(frame), reference.frame(frame)).scores(), finished
            )
