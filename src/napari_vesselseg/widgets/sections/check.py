"""Check: the places most worth a look."""

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QListWidget, QSizePolicy

from napari_vesselseg.analysis.places import Place, places_from_measurement
from napari_vesselseg.widgets.inspector import Inspector
from napari_vesselseg.widgets.measurer import Measurer
from napari_vesselseg.widgets.sections.parts import Section, button
from napari_vesselseg.widgets.view.stage import Stage


class CheckSection(Section):
    def __init__(self, inspector: Inspector, measurer: Measurer, stage: Stage) -> None:
        super().__init__("")
        self._inspector, self._measurer, self._stage = inspector, measurer, stage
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
        measurer.changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        found = self._inspector.inspection
        places, measurement = found.places if found else [], self._measurer.measurement
        places = places + (places_from_measurement(measurement) if found and measurement else [])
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
        index = np.array(self._places[row].position)
        if self._places[row].trouble == "narrowing":
            self._measurer.choose(index)
        self._stage.go_to(index)
