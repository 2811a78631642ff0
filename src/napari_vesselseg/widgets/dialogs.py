"""The questions that stop the user until they are answered."""

from pathlib import Path

from qtpy.QtWidgets import QApplication, QFileDialog, QInputDialog, QMessageBox

from napari_vesselseg.errors import ChoiceNeeded


def confirm(question: str, action: str) -> bool:
    """Cancel is the default."""
    box = QMessageBox(
        QMessageBox.Icon.Warning,
        "Vessels",
        question,
        QMessageBox.StandardButton.Cancel,
        QApplication.activeWindow(),
    )
    go_on = box.addButton(action, QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    box.exec()
    return box.clickedButton() is go_on


def choose(needed: ChoiceNeeded) -> str | None:
    lines = {f"{value}: {meaning}": value for value, meaning in needed.choices.items()}
    question = f"{Path(needed.subject).name}: {needed.cause}. Which is it to be?"
    line, accepted = QInputDialog.getItem(
        QApplication.activeWindow(), "Vessels", question, list(lines), editable=False
    )
    return lines[line] if accepted else None


def file_to_open(title: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(QApplication.activeWindow(), title)
    return Path(name) if name else None


def folder_to_open(title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(QApplication.activeWindow(), title)
    return Path(name) if name else None


def file_to_save(title: str, suggestion: Path) -> Path | None:
    """The dialog itself asks before an existing file is chosen."""
    name, _ = QFileDialog.getSaveFileName(QApplication.activeWindow(), title, str(suggestion))
    return Path(name) if name else None
