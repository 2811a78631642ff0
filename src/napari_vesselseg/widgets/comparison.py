"""Old against new: each held-out case's scores, and its two masks side by side."""

from qtpy.QtCore import Qt
from qtpy.QtGui import QPixmap
from qtpy.QtWidgets import QDialog, QLabel, QVBoxLayout, QWidget

from napari_vesselseg.widgets.improver import Finished
from napari_vesselseg.widgets.sections.parts import Text, table


class ComparisonDialog(QDialog):
    def __init__(self, result: Finished, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Old against new")
        self._pictures, outcome = result.pictures, result.outcome
        words, self.picture = Text(), QLabel()
        words.say("\n".join([outcome.headline, *outcome.details()]))
        rows = [
            [
                case.name,
                f"{case.whole.old:.3f}",
                f"{case.whole.new:.3f}",
                f"{case.whole.new - case.whole.old:+.3f}",
                str(case.edited or ""),
            ]
            for case in outcome.cases
        ]
        self.cases = table(["Held-out case", "Old", "New", "Change", "Where edited"], rows)
        self.cases.setFixedHeight(140)
        self.cases.itemSelectionChanged.connect(self._show_case)
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        legend = QLabel(
            "Left: old. Right: new. Green agrees with the approved mask, yellow is missed, pink is extra."
        )
        column = QVBoxLayout(self)
        column.addWidget(words)
        for widget in (self.cases, self.picture, legend) if rows else ():
            column.addWidget(widget)
        self.setMinimumWidth(500)
        if rows:
            self.cases.setCurrentItem(self.cases.topLevelItem(0))

    def _show_case(self) -> None:
        pixmap = QPixmap()
        pixmap.loadFromData(self._pictures[self.cases.currentIndex().row()])
        self.picture.setPixmap(pixmap)
