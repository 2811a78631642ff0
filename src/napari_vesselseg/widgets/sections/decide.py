"""Decide, always visible: approve or reject, a note, and whether all is saved."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from qtpy.QtWidgets import QLineEdit

from napari_vesselseg.io.masks import default_mask_path, save_mask
from napari_vesselseg.review.document import Document
from napari_vesselseg.review.record import Coverage
from napari_vesselseg.review.reviewer import reviewer_name, set_reviewer_name
from napari_vesselseg.scan import Segmentation
from napari_vesselseg.widgets import dialogs
from napari_vesselseg.widgets.exporter import Exporter
from napari_vesselseg.widgets.sections.parts import ALARM, CAUTION, Section, Text, button, combo, fill, select
from napari_vesselseg.widgets.sections.show import read_mask
from napari_vesselseg.widgets.session import Session

_EXTENTS = [("Covers whole tree", "tree"), ("Covers major vessels", "major")]
_CLASSES = [
    ("Covers aorta and coronaries", "aorta,coronary"),
    ("Covers coronaries only", "coronary"),
    ("Covers the aorta only", "aorta"),
]
_FRAMES = [("This and edited frames", "edited"), ("This frame", "this"), ("All frames", "all")]


class DecideSection(Section):
    def __init__(self, session: Session) -> None:
        super().__init__("")
        self._session = session
        self.approve = button("Approve and next", lambda: self._decide("approved"), "A")
        self.approve.setStyleSheet("font-weight: bold;")
        self.reject = button("Reject", lambda: self._decide("rejected"), "R")
        self.covers, self.frames = combo([], lambda: None), combo(_FRAMES, lambda: None)
        self.note, self.reviewer = QLineEdit(), QLineEdit(reviewer_name())
        self.note.setPlaceholderText("Note (T)")
        self.note.textEdited.connect(self._note_edited)
        self.note.returnPressed.connect(self.note.clearFocus)
        self.reviewer.setToolTip("The reviewer's name, recorded with each decision")
        self.reviewer.setMaximumWidth(100)
        self.reviewer.editingFinished.connect(self._reviewer_edited)
        self.save_as = button("Save mask as", self._save_as)
        self.load = button("Load mask", self._load)
        self.exporter = Exporter(session, self)
        self.export = button("Export", self.exporter.ask, "Reports, tables, meshes and DICOM SEG")
        self.state = Text()
        self.add_row(self.covers, self.frames)
        self.add_row(self.note, self.reviewer)
        self.add_row(self.approve, self.reject)
        self.add_row(self.save_as, self.load, self.export)
        self.column.addWidget(self.state)
        self._basis: object = None
        self._document: Document | None = None
        session.case_changed.connect(self._case_changed)
        session.changed.connect(self._refresh)
        self._refresh()

    def _case_changed(self) -> None:
        if (document := self._session.document) is self._document:  # only calibrated anew
            return
        self._document, self._basis = document, None
        self.note.setText(document.note if document else "")
        self.frames.setCurrentIndex(0)

    def _suggest_coverage(self, document: Document) -> None:
        """What was approved before, or else what the mask was made to cover."""
        covers, basis = document.decision.covers if document.decision else None, document.basis
        if document.scan.kind == "volume":
            fill(self.covers, _CLASSES)
            select(self.covers, ",".join((covers and covers.classes) or basis.classes.values()))
        else:
            fill(self.covers, _EXTENTS)
            is_major = basis.target != "tree" or 1 in basis.classes
            select(self.covers, covers.extent if covers else "major" if is_major else "tree")

    def _coverage(self, document: Document) -> Coverage:
        if document.scan.kind == "volume":
            return Coverage(classes=self.covers.currentData().split(","))
        frames = {"this": [], "edited": document.edited_frames(), "all": range(len(document.mask))}[
            self.frames.currentData()
        ]
        earlier = document.decision.covers.frames if document.decision and document.decision.covers else None
        chosen = tuple(sorted({self._session.frame, *frames, *(earlier or ())}))
        return Coverage(
            extent=self.covers.currentData(), frames=chosen if document.scan.kind == "cine" else None
        )

    def _decide(self, verdict: Literal["approved", "rejected"]) -> None:
        name = self.reviewer.text().strip() or reviewer_name()
        if self._session.change(
            lambda d: d.decide(verdict, name, self._coverage(d) if verdict == "approved" else None)
        ):
            self._session.step(1)

    def _note_edited(self, text: str) -> None:
        if document := self._session.document:
            with self._session.activity.reporting():
                document.set_note(text)

    def _reviewer_edited(self) -> None:
        with self._session.activity.reporting():
            set_reviewer_name(self.reviewer.text())

    def _save_as(self) -> None:
        session = self._session
        session.settling.emit()
        if (document := session.editable) is None:
            return
        scan = document.scan
        folder = Path(scan.origin).parent if scan.sources else Path.home()
        if path := dialogs.file_to_save("Save the mask", default_mask_path(folder, scan, "_mask")):
            sources = {
                file
                for entry in (session.study.entries if session.study else [])
                for file in entry.case.files
            }
            session.activity.start(
                "Saving",
                lambda *_: save_mask(
                    path, document.segmentation, replace(scan, sources=tuple(sources)), overwrite=True
                ),
                lambda future: session.activity.say(
                    f"Saved {', '.join(file.name for file in future.result())}."
                ),
            )

    def _load(self) -> None:
        def use(mask: Segmentation) -> None:
            self._session.change(lambda document: document.replace_mask(mask.mask, mask.classes))

        if path := dialogs.file_to_open("A mask to correct"):
            read_mask(self._session, path, use)

    def _refresh(self) -> None:
        autosave, document = self._session.autosave, self._session.document
        self.setEnabled(self._session.editable is not None)
        self.frames.setVisible(document is not None and document.scan.kind == "cine")
        self.covers.setVisible(document is not None)
        if autosave is None or document is None:
            self.state.say("")
            return
        if (basis := (document.basis.target, document.basis.classes)) != self._basis:
            self._basis = basis
            self._suggest_coverage(document)
        self.approve.setEnabled(document.has_mask)
        self.save_as.setEnabled(document.has_mask)
        case, decision = autosave.case, document.decision
        verdict = (
            f"{decision.verdict.capitalize()} by {decision.reviewer}, {decision.time:%d %b %H:%M}. "
            if decision
            else ""
        )
        if autosave.failure:
            self.state.say(f"NOT SAVED. Your edits are still in this window. {autosave.failure.brief}", ALARM)
        elif not case.is_saved or case.record.saved is None:
            self.state.say(verdict + ("" if case.is_saved else "Saving..."))
        elif case.on_spare_shelf:
            where = f"The scan's folder cannot be written, so the review is in {case.folder}"
            self.state.say(f"{verdict}Saved {case.record.saved:%H:%M}. {where}", CAUTION)
        else:
            self.state.say(f"{verdict}Saved {case.record.saved:%H:%M}")
