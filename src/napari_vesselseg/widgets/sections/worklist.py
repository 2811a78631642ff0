"""The study's cases, with filter and search."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, get_args

from qtpy.QtCore import QAbstractListModel, QModelIndex, Qt
from qtpy.QtWidgets import QCheckBox, QLineEdit, QListView

from napari_vesselseg.errors import ChoiceNeeded
from napari_vesselseg.inference.process import Progress
from napari_vesselseg.review.bulk import import_labels, predict_all
from napari_vesselseg.review.record import Status
from napari_vesselseg.review.study import Entry
from napari_vesselseg.widgets import dialogs
from napari_vesselseg.widgets.sections.parts import Section, button, combo
from napari_vesselseg.widgets.session import Session


class _Cases(QAbstractListModel):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def rowCount(self, parent: Any = None) -> int:
        return len(self._session.order)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole or index.row() >= len(self._session.order):
            return None
        entry = self._session.order[index.row()]
        doubt = (
            f", {entry.doubt:.0%} unsure" if entry.status == "predicted" and entry.doubt is not None else ""
        )
        return f"{entry.name}  ({entry.status}{doubt}{', cannot be opened' * bool(entry.case.problem)})"


class WorklistSection(Section):
    """The list is sorted and filtered when the user asks, so that it holds still while they work down it."""

    def __init__(self, session: Session) -> None:
        super().__init__("")
        self._session = session
        self.search = QLineEdit()
        self.search.setPlaceholderText("Search")
        self.search.textChanged.connect(self._arrange)
        self.status = combo(
            [("All", None), *((status.capitalize(), status) for status in get_args(Status))], self._arrange
        )
        self.doubtful_first = QCheckBox("Most doubtful first")
        self.doubtful_first.toggled.connect(self._arrange)
        self._model, self.list = _Cases(session), QListView()
        self.list.setModel(self._model)
        self.list.setUniformItemSizes(True)
        self.list.setFixedHeight(66)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.clicked.connect(lambda index: session.go(session.order[index.row()]))
        self.find_all = button("Find vessels in all", self._find_all, "Segment every new case")
        self.bring_in = button("Bring in labels", self._bring_in, "A folder of masks named as the cases")
        self.search.setMinimumWidth(50)
        self.add_row(self.search, self.status, self.doubtful_first)
        self.column.addWidget(self.list)
        self.add_row(self.find_all, self.bring_in)
        self.hide()
        session.study_changed.connect(self._study_changed)
        session.case_changed.connect(self._mark_current)
        session.changed.connect(self._refresh)

    def _study_changed(self) -> None:
        self.setVisible(self._session.study is not None and len(self._session.study.entries) > 1)
        self.status.setCurrentIndex(0)
        self.search.clear()
        self._arrange()

    def _arrange(self, *_: object) -> None:
        if study := self._session.study:
            self._model.beginResetModel()
            first = self.doubtful_first.isChecked()
            self._session.order = study.worklist(
                self.status.currentData(), self.search.text(), doubtful_first=first
            )
            self._model.endResetModel()
            self._mark_current()
            self._session.changed.emit()

    def _mark_current(self) -> None:
        if self._session.entry in self._session.order:
            self.list.setCurrentIndex(self._model.index(self._session.order.index(self._session.entry)))

    def _refresh(self) -> None:
        self.setEnabled(not self._session.activity.task)
        if viewport := self.list.viewport():
            viewport.update()

    def _for_all(
        self,
        task: str,
        work: Callable[[list[Entry], Progress, threading.Event], list[str]],
        answered: Callable[[str], None] = lambda _: None,
    ) -> None:
        """The open case is saved and let go first, and opened again afterwards, so it takes part too."""
        session = self._session
        study, entry, autosave = session.study, session.entry, session.autosave
        if not (study and entry):
            return
        session.settling.emit()

        def run(progress: Progress, cancel: threading.Event) -> list[str]:
            session.ahead.wait()
            if autosave:
                autosave.flush()
                autosave.case.shelf.release()
            return work(study.entries, progress, cancel)

        def finished(future: Future[list[str]]) -> None:
            if isinstance(question := future.exception(), ChoiceNeeded):
                if answer := dialogs.choose(question):
                    answered(answer)
                return
            self._arrange()
            if autosave and autosave.case.is_stale:
                session.go(entry)
            if failures := future.result():
                session.activity.say(
                    failures[0] + f" And {len(failures) - 1} more." * (len(failures) > 1), error=True
                )

        session.activity.start(task, run, finished, can_cancel=True)

    def _find_all(self) -> None:
        finder = self._session.finder
        self._for_all(
            "Finding vessels in all", lambda entries, *control: predict_all(entries, finder, *control)
        )

    def _bring_in(self) -> None:
        if folder := dialogs.folder_to_open("A folder of masks"):
            self.import_labels(folder)

    def import_labels(self, folder: Path, labels: str | None = None) -> None:
        self._for_all(
            "Bringing in labels",
            lambda entries, *control: import_labels(entries, folder, labels, *control),
            lambda answer: self.import_labels(folder, answer),
        )
