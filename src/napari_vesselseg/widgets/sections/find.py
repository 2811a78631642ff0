"""Find vessels: one large button, with the model and the device beneath it."""

from concurrent.futures import Future
from dataclasses import replace

from magicgui.widgets import ComboBox, Container
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QProgressBar

from napari_vesselseg.inference.segment import modality_of, warm_up
from napari_vesselseg.models.card import Modality
from napari_vesselseg.models.store import choose_model, chosen_name, list_models
from napari_vesselseg.review.bulk import Finder
from napari_vesselseg.widgets.jobs import Latest
from napari_vesselseg.widgets.sections.parts import ALARM, Section, Text, button
from napari_vesselseg.widgets.session import Session

_TARGETS = {"tree": "Whole tree", "major": "Major vessels", "segments": "Named segments"}


class FindSection(Section):
    def __init__(self, session: Session) -> None:
        super().__init__("")
        self._session = session
        self._modality: Modality | None = None
        self._models = list_models()
        self._warming, self._device_name = Latest(session.jobs), ""
        self.button = button("Find vessels", session.find, "F")
        self.button.setStyleSheet("font-size: 16px; font-weight: bold; padding: 8px;")
        self.model = ComboBox(
            choices=lambda _: [m.name for m in self._models if m.card.modality == self._modality],
            tooltip="Model",
        )
        self.target = ComboBox(
            choices=lambda _: [(_TARGETS[t], t) for t in self._outputs()], tooltip="What to mark"
        )
        self.device = ComboBox(
            choices=[("Best device", "auto"), ("CPU", "cpu")], tooltip="Where the model runs"
        )
        self._form = Container(
            widgets=[self.model, self.target, self.device], layout="horizontal", labels=False
        )
        for box in (self.model, self.target, self.device):
            box.min_width = 70
        self._form.margins = (0, 0, 0, 0)
        self._form.changed.connect(self._chosen)
        self.about, self.message = Text(), Text()
        self.progress = QProgressBar()
        self.cancel = button("Cancel", self._cancel)
        for widget in (self.button, self._form.native, self.about):
            self.column.addWidget(widget)
        self._working = self.add_row(self.progress, self.cancel)
        self.column.addWidget(self.message)
        session.case_changed.connect(self._case_changed)
        session.changed.connect(self._refresh)
        self._refresh()

    def use_model(self, name: str) -> None:
        """Make a stored model the one that finds vessels, now and after a restart."""
        session = self._session
        with session.activity.reporting():
            modality = choose_model(name).card.modality
            session.finder = replace(session.finder, models=session.finder.models | {modality: name})
            self._modality = None
            self._case_changed()
        session.changed.emit()

    def _cancel(self) -> None:
        self._session.cancel()
        QTimer.singleShot(500, lambda: self._session.jobs.post(self._chosen))  # loads the model again

    def _outputs(self) -> tuple[str, ...]:
        return next((m.card.architecture.outputs for m in self._models if m.name == self.model.value), ())

    def _case_changed(self) -> None:
        document = self._session.document
        if document is None or (modality := modality_of(document.scan)) == self._modality:
            return
        self._modality, self._models = modality, list_models()
        with self._form.changed.blocked(), self._session.activity.reporting():
            self.model.reset_choices()
            if (
                name := self._session.finder.models.get(modality) or chosen_name(modality)
            ) in self.model.choices:
                self.model.value = name
        self._chosen()

    def _chosen(self) -> None:
        if not (self._modality and self.model.value):
            return
        with self._form.changed.blocked():
            self.target.reset_choices()
        model, device = self.model.value, self.device.value
        self._session.finder = Finder(
            self._session.finder.models | {self._modality: model}, self.target.value, device
        )

        def warmed(future: Future[str]) -> None:
            self._device_name = "" if future.exception() else future.result()
            self._refresh()

        self._warming.run(lambda: warm_up(model, device), warmed)

    def _refresh(self) -> None:
        activity, is_open = self._session.activity, self._session.document is not None
        self.button.setEnabled(self._session.editable is not None)
        self._form.native.setVisible(is_open)
        self.target.native.setVisible(self._modality == "xray")
        summary = next((m.card.about for m in self._models if m.name == self.model.value), "")
        self.about.say(
            summary + f" Runs on {self._device_name}." * bool(self._device_name) if is_open else "",
            "font-size: 10px;",
        )
        self._working.setVisible(bool(activity.task))
        self.cancel.setVisible(activity.can_cancel)
        self.progress.setRange(0, 0 if activity.progress is None else 100)
        self.progress.setValue(round(100 * (activity.progress or 0)))
        self.progress.setFormat(f"{activity.task} %p%")
        self.message.say(activity.message, ALARM if activity.is_error else "")
