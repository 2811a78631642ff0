"""Check: the places most worth a look."""

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QListWidget, QSizePolicy

from napari_vesselseg.analysis.places import Place
from napari_vesselseg.widgets.inspector import Inspector
from napari_vesselseg.widgets.sections.parts import Section, button
from napari_vesselseg.widgets.view.stage import Stage


class CheckSection(Section):
    def __init__(self, inspector: Inspector, stage: Stage) -> None:
        super().__init__("")
        self._inspector, self._stage = inspector, stage
        self._places: list[Place] = []
        self._visited: set[Place] = set()
        self.next = button("Next place", self.go_to_next, "N")
        self.list = QListWidget()
        self.list.setFixedHeight(76)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.clicked.connect(lambda index: self._go_to(index.row()))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.add_row(self.title, self.next)
        self.column.addWidget(self.list)
        inspector.changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        found = self._inspector.inspection
        places = found.places if found else []
        self.setVisible(found is not None)
        self.title.setText(f"{len(places) or 'No'} place{'s' * (len(places) != 1)} to check")
        self.next.setEnabled(bool(places))
        self.list.setVisible(bool(places))
        if places != self._places:
            self._places = places
            self._visited &= set(places)
            self.list.clear()
            self.list.addItems([str(place) for place in places])

    def go_to_next(self) -> None:
        """The first not yet visited, so that a correction does not send the reviewer back to the top."""
        if self._visited >= set(self._places):
            self._visited.clear()
        if self._places:
            self._go_to(next(row for row, place in enumerate(self._places) if place not in self._visited))

    def _go_to(self, row: int) -> None:
        self._visited.add(self._places[row])
        self.list.setCurrentRow(row)
        self._stage.go_to(self._places[row])
