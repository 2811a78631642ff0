"""The stored models with their parents and scores: use one, save one for a colleague, or bring one in."""

from collections.abc import Callable
from pathlib import Path

from qtpy.QtWidgets import QDialog, QVBoxLayout, QWidget

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.models.store import SUFFIX, Model, chosen_name, copy_model, import_model, list_models
from napari_vesselseg.widgets import dialogs
from napari_vesselseg.widgets.sections.parts import ALARM, Text, button, fill_table, row_of, table
from napari_vesselseg.widgets.session import Session


class ModelList(QDialog):
    def __init__(self, session: Session, use_model: Callable[[str], None], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Models")
        self._session, self._models = session, list[Model]()
        self.list, self.about = table(["Model", "In use", "Parent", "Score"], []), Text()
        self.list.itemSelectionChanged.connect(self._describe)
        self.use = button("Use this model", lambda: self._act(lambda model: use_model(model.name)))
        self.save = button(
            "Save a copy", lambda: self._act(_save), "One file, with no patient's name or ID in it"
        )
        self.bring_in = button("Import a model", lambda: self._act(_bring_in))
        column = QVBoxLayout(self)
        for widget in (self.list, self.about, row_of(self.use, self.save, self.bring_in)):
            column.addWidget(widget)
        self.resize(720, 420)
        self._act(lambda _: None)

    def _act(self, action: Callable[[Model], object]) -> None:
        row = max(self.list.currentIndex().row(), 0)
        try:
            if self._models:
                action(self._models[row])
            self._models, in_use = list_models(), self._session.finder.models
            rows = [
                [
                    m.name,
                    "yes" * (m.name == (in_use.get(m.card.modality) or chosen_name(m.card.modality))),
                    m.card.parent or "",
                    m.card.first_score,
                ]
                for m in self._models
            ]
            fill_table(self.list, rows)
            self.list.setCurrentItem(self.list.topLevelItem(row))
        except VesselsegError as error:
            self.about.say(error.brief, ALARM)

    def _describe(self) -> None:
        if self.list.selectedItems():
            card = self._models[self.list.currentIndex().row()].card
            self.about.say("\n".join([card.about, *map(str, card.scores), card.terms]))


def _save(model: Model) -> None:
    if path := dialogs.file_to_save("Save a copy of the model", Path.home() / (model.name + SUFFIX)):
        copy_model(model.path, path)


def _bring_in(_: Model) -> None:
    if path := dialogs.file_to_open("A model file"):
        import_model(path)
