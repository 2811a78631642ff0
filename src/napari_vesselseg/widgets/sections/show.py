"""Show: the overlays, their legend, and the reference."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from html import escape
from pathlib import Path

from qtpy.QtWidgets import QCheckBox, QLabel

from napari_vesselseg.analysis.boundary import Error
from napari_vesselseg.analysis.metrics import Scores
from napari_vesselseg.analysis.uncertainty import LEVELS
from napari_vesselseg.errors import ChoiceNeeded
from napari_vesselseg.inference.segment import modality_of
from napari_vesselseg.models.store import list_models
from napari_vesselseg.review.labels import mask_for
from napari_vesselseg.scan import Segmentation
from napari_vesselseg.scan.labels import SEGMENT_CLASSES, VESSEL
from napari_vesselseg.scan.windows import WINDOWS
from napari_vesselseg.widgets import dialogs
from napari_vesselseg.widgets.inspector import Inspector, Look
from napari_vesselseg.widgets.sections.parts import Section, Text, combo, fill, select
from napari_vesselseg.widgets.session import Session
from napari_vesselseg.widgets.view import palette
from napari_vesselseg.widgets.view.stage import Stage

_CORRECTIONS, _FILE = "/corrections", "/file"  # no model can have these names


def read_mask(
    session: Session, path: Path, use: Callable[[Segmentation], object], labels: str | None = None
) -> None:
    """Read a mask onto the open scan's grid, asking what its values mean if it does not say."""

    def finished(future: Future[Segmentation]) -> None:
        if not isinstance(question := future.exception(), ChoiceNeeded) or question.option != "labels":
            mask = future.result()
            session.activity.say(" ".join([f"{path.name}:", *mask.notes]) if mask.notes else "")
            use(mask)  # last, so that its refusal stays on show
        elif answer := dialogs.choose(question):
            read_mask(session, path, use, answer)

    if document := session.editable:
        session.activity.start("Reading the mask", lambda *_: mask_for(document.scan, path, labels), finished)


def _in_words(scores: Scores, unit: str) -> str:
    names = {"dice": "Dice", "cldice": "clDice", "sensitivity": "sensitivity", "assd": "ASSD", "hd95": "HD95"}
    return ", ".join(
        f"{name} undefined"
        if scores[key] is None
        else f"{name} {scores[key]:.2f}" + f" {unit}" * name.isupper()
        for key, name in names.items()
    )


class ShowSection(Section):
    def __init__(self, session: Session, inspector: Inspector, stage: Stage) -> None:
        super().__init__("Show")
        self._session, self._inspector = session, inspector
        self.mask_style = combo(
            [("Outline", "outline"), ("Fill", "fill"), ("No mask", "hidden")], self._chosen
        )
        self.overlay = combo(
            [("No overlay", "none"), ("Errors", "errors"), ("Uncertainty", "uncertainty")], self._chosen
        )
        self.centreline, self.in_3d = QCheckBox("Centreline"), QCheckBox("3D")
        for box in (self.centreline, self.in_3d):
            box.clicked.connect(self._chosen)
        self.window_preset = combo(
            ((f"{name} window", name) for name in WINDOWS),
            lambda: stage.set_window(WINDOWS[self.window_preset.currentData()]),
        )
        self.reference = combo([], self._choose_reference)
        self.legend, self.scores = QLabel(), Text()
        self.legend.setWordWrap(True)
        self.add_row(self.mask_style, self.overlay, self.centreline)
        self._for_ct = self.add_row(self.window_preset, self.in_3d)
        for widget in (self.reference, self.legend, self.scores):
            self.column.addWidget(widget)
        session.case_changed.connect(self._case_changed)
        inspector.changed.connect(self._refresh)
        inspector.scored.connect(self._refresh)
        self._refresh()

    def _case_changed(self) -> None:
        self.window_preset.setCurrentIndex(0)
        self._list_references()

    def _list_references(self) -> None:
        document, reference = self._session.document, self._inspector.reference
        models = [m.name for m in list_models() if document and m.card.modality == modality_of(document.scan)]
        options = [("Against my corrections", _CORRECTIONS), ("Against a mask file...", _FILE)]
        options += [(f"Against the model {name}", name) for name in models]
        loaded = [(f"Against {Path(reference.name).name}", None)] if reference and not reference.model else []
        fill(self.reference, loaded + options)
        select(self.reference, reference.model if reference else _CORRECTIONS)

    def _chosen(self, *_: object) -> None:
        look = Look(
            self.mask_style.currentData(),
            self.centreline.isChecked(),
            self.overlay.currentData(),
            self.in_3d.isChecked(),
        )
        self._inspector.set_look(look)

    def _choose_reference(self) -> None:
        session, choice = self._session, self.reference.currentData()
        self._list_references()  # until the new one has loaded
        if choice == _CORRECTIONS:
            self._use(None)
        elif choice == _FILE:
            if path := dialogs.file_to_open("A reference mask"):
                self.load_reference(path)
        elif choice and (document := session.editable):
            finder = replace(session.finder, models={modality_of(document.scan): choice})
            session.activity.start(
                "Finding vessels",
                lambda *control: finder.find(document.scan, *control),
                lambda future: self._use(future.result()),
                can_cancel=True,
            )

    def load_reference(self, path: Path) -> None:
        read_mask(self._session, path, self._use)

    def _use(self, reference: Segmentation | None) -> None:
        self._inspector.set_reference(reference)
        self._list_references()

    def _refresh(self) -> None:
        document, look, scores = self._session.document, self._inspector.look, self._inspector.scores
        self.setVisible(document is not None)
        if document is None:
            return
        select(self.mask_style, look.mask)
        select(self.overlay, look.overlay)
        self.centreline.setChecked(look.centreline)
        self.in_3d.setChecked(look.in_3d)
        self._for_ct.setVisible(document.scan.kind == "volume")
        self.reference.setVisible(look.overlay == "errors")
        swatches = (
            f'<span style="color: {colour}">&#9632;</span>&nbsp;{escape(words).replace(" ", "&nbsp;")}'
            for colour, words in self._legend()
        )
        self.legend.setText("&nbsp; ".join(swatches))
        self.legend.setVisible(bool(self.legend.text()))
        self.scores.say(self._remark() or (_in_words(scores, document.scan.geometry.unit) if scores else ""))

    def _remark(self) -> str:
        document, inspector = self._session.document, self._inspector
        assert document
        if inspector.look.overlay == "uncertainty":
            return (
                "Where the model was unsure, which is not where it is wrong."
                if document.prediction
                else "Find vessels first."
            )
        if (
            inspector.look.overlay == "errors"
            and not inspector.reference
            and not (document.edited and document.prediction)
        ):
            return "Correct the model's mask to see what you changed, or choose a reference."
        return ""

    def _legend(self) -> list[tuple[str, str]]:
        document, look, found = self._session.document, self._inspector.look, self._inspector.inspection
        if document is None or found is None:
            return []
        unit, names = document.scan.geometry.unit, {**SEGMENT_CLASSES, VESSEL: "vessel", **document.classes}
        present = set(found.vessels.values[:: 1 + len(found.vessels.values) // 20_000].tolist())
        rows = [
            (c, names[value].capitalize())
            for value, c in palette.class_colours(document.scan.kind).items()
            if value in present
        ]
        if look.overlay == "errors":
            rows = [(palette.AGREEMENT, "Agrees")] if look.in_3d else []
            rows += [(palette.ERRORS[error], error.in_words(unit)) for error in Error]
        if look.overlay == "uncertainty":
            rows += [(palette.UNCERTAINTY[level], words) for level, words in LEVELS.items()]
        if look.centreline:
            length = f"Centreline, {found.vessels.centreline.length:.0f} {unit}"
            rows += [(palette.CENTRELINE, length), (palette.JUNCTION, "Junction"), (palette.END, "End")]
        return rows
