"""Small pieces that the sections share."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from html import escape

from qtpy.QtCore import QObject, Qt
from qtpy.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

ALARM = "background: #b3261e; color: white; padding: 6px; border-radius: 3px;"
CAUTION = "background: #ffd54f; color: black; padding: 4px; border-radius: 3px;"


class Section(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 3, 0, 3)
        self.column.setSpacing(3)
        self.title = QLabel(title)
        self.title.setStyleSheet("font-weight: bold;")
        if title:
            self.column.addWidget(self.title)

    def add_row(self, *widgets: QWidget) -> QWidget:
        row = row_of(*widgets)
        self.column.addWidget(row)
        return row


class Text(QLabel):
    """Wrapped plain text, which takes no room while it is empty. File names and notes are never markup."""

    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.hide()

    def say(self, text: str, style: str = "") -> None:
        self.setText(text)
        self.setToolTip(f"<p>{escape(text)}</p>")  # a long path may not fit
        self.setVisible(bool(text))
        if style != self.styleSheet():
            self.setStyleSheet(style)


def row_of(*widgets: QWidget) -> QWidget:
    row = QWidget()
    layout = QHBoxLayout(row)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(3)
    for widget in widgets:
        layout.addWidget(widget)
    return row


def button(text: str, action: Callable[[], object], tip: str = "", *, checkable: bool = False) -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(tip)
    made.setCheckable(checkable)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.clicked.connect(lambda *_: action())
    return made


def combo(options: Iterable[tuple[str, object]], action: Callable[[], object]) -> QComboBox:
    """`action` is called when the user chooses, and not when the program does."""
    made = QComboBox()
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setMinimumWidth(70)
    fill(made, options)
    made.activated.connect(lambda *_: action())
    return made


def fill(box: QComboBox, options: Iterable[tuple[str, object]]) -> None:
    box.clear()
    for text, value in options:
        box.addItem(text, value)


def select(box: QComboBox, value: object) -> None:
    box.setCurrentIndex(max(box.findData(value), 0))


@contextmanager
def quietly(widget: QObject) -> Iterator[None]:
    blocked = widget.blockSignals(True)
    try:
        yield
    finally:
        widget.blockSignals(blocked)


def table(titles: list[str], rows: Iterable[list[str]]) -> QTreeWidget:
    made = QTreeWidget()
    made.setHeaderLabels(titles)
    made.setRootIsDecorated(False)
    fill_table(made, rows)
    return made


def fill_table(view: QTreeWidget, rows: Iterable[list[str]]) -> None:
    view.clear()
    view.addTopLevelItems([QTreeWidgetItem(row) for row in rows])
    for column in range(view.columnCount()):
        view.resizeColumnToContents(column)
