"""Export from the panel: choose the formats, look at the pictures, write."""

from concurrent.futures import Future
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image
from qtpy.QtCore import QSize, Qt
from qtpy.QtGui import QIcon, QImage, QPixmap
from qtpy.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QListWidget,
    QListWidgetItem,
    QVBoxLayout,
    QWidget,
)

from napari_vesselseg.export.formats import BURNT_IN_NOTICE, DEFAULT, FORMATS, SEG_NOTICE, WITH_PICTURES
from napari_vesselseg.io.formats import EXPORT_FOLDER
from napari_vesselseg.widgets import dialogs
from napari_vesselseg.widgets.jobs import in_thread
from napari_vesselseg.widgets.sections.parts import Text, combo
from napari_vesselseg.widgets.session import Session

if TYPE_CHECKING:
    from napari_vesselseg.export.job import Export, Outcome
    from napari_vesselseg.export.pictures import Previews


class _Dialog(QDialog):
    def __init__(self, parent: QWidget, widgets: list[QWidget]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.go_on = buttons.addButton("Export", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        column = QVBoxLayout(self)
        for widget in (*widgets, buttons):
            column.addWidget(widget)


class Exporter:
    """Each export goes to a new folder, so it replaces nothing."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        self._session = session
        self.scope = combo([("This case", False), ("Every case that has a mask", True)], lambda: None)
        self.boxes = {name: QCheckBox(words) for name, words in FORMATS.items()}
        self.form = _Dialog(parent, [self.scope, *self.boxes.values()])
        for name, box in self.boxes.items():
            box.setChecked(name in DEFAULT)
            box.toggled.connect(self._formats_changed)
        self.form.accepted.connect(self._chosen)
        self.pictures, advice = QListWidget(), Text()
        self.pictures.setIconSize(QSize(800, 400))
        advice.say(f"{BURNT_IN_NOTICE}. Untick a case to keep its pictures out of the export.")
        self.preview = _Dialog(parent, [advice, self.pictures])
        self.preview.resize(760, 640)
        self.preview.accepted.connect(self._previewed)
        self._pending: tuple[Export, Path] | None = None

    def ask(self) -> None:
        study = self._session.study
        self.scope.setVisible(study is not None and len(study.entries) > 1)
        self.form.open()
        in_thread(lambda: import_module("napari_vesselseg.export.job"))  # while the user chooses

    def _formats_changed(self, *_: object) -> None:
        if self.form.go_on:
            self.form.go_on.setEnabled(any(box.isChecked() for box in self.boxes.values()))

    def _chosen(self) -> None:
        from napari_vesselseg.export.job import Export  # its libraries would hold up the panel's opening
        from napari_vesselseg.export.subject import Exported

        session = self._session
        folder = dialogs.folder_to_open("Where to put the export")
        session.settling.emit()
        study, entry, autosave = session.study, session.entry, session.autosave
        if not (folder and study and entry and autosave):
            return
        case, number = autosave.case, study.entries.index(entry) + 1
        shown = Exported(case.document, number, entry.slices_of(case.record), session.frame)
        job = Export(
            study,
            study.entries if self.scope.currentData() else [entry],
            [name for name, box in self.boxes.items() if box.isChecked()],
            on_screen=(entry, shown) if case.document.has_mask else None,
        )
        self._pending = job, folder / f"{EXPORT_FOLDER}-{datetime.now():%Y%m%d-%H%M%S}"
        if WITH_PICTURES.isdisjoint(job.formats):
            self._write(frozenset())
        else:
            session.activity.start(
                "Preparing the pictures", job.preview, self._show_previews, can_cancel=True
            )

    def _show_previews(self, future: Future[Previews]) -> None:
        self.pictures.clear()
        for number, pictures in future.result().items():
            for picture in pictures:
                item = QListWidgetItem(_icon(picture), f"Case {number}", self.pictures)
                item.setData(Qt.ItemDataRole.UserRole, number)
                item.setCheckState(Qt.CheckState.Checked)
        self.preview.open() if self.pictures.count() else self._write(frozenset())

    def _previewed(self) -> None:
        items = filter(None, map(self.pictures.item, range(self.pictures.count())))
        unticked = (item for item in items if item.checkState() != Qt.CheckState.Checked)
        self._write(frozenset(item.data(Qt.ItemDataRole.UserRole) for item in unticked))

    def _write(self, withheld: frozenset[int]) -> None:
        assert self._pending
        (job, folder), self._pending, activity = self._pending, None, self._session.activity
        self.pictures.clear()

        def finished(future: Future[Outcome]) -> None:
            files, failures = future.result().files, future.result().failures
            said = [f"Exported {len(files)} file{'s' * (len(files) > 1)} to {folder}."] * bool(files)
            said += [SEG_NOTICE] * any(file.suffix == ".dcm" for file in files) + failures[:2]
            said += [f"And {len(failures) - 2} more."] * (len(failures) > 2)
            activity.say(" ".join(said), error=bool(failures))

        activity.start(
            "Exporting",
            lambda *control: job.write(folder, *control, withheld=withheld),
            finished,
            can_cancel=True,
        )


def _icon(picture: Image.Image) -> QIcon:
    pixels = picture.convert("RGB").tobytes()
    image = QImage(pixels, picture.width, picture.height, 3 * picture.width, QImage.Format.Format_RGB888)
    return QIcon(QPixmap.fromImage(image.copy()))
