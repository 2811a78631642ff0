"""Keeps the open case's measurements, and the profile that the user chose, up to date."""

from concurrent.futures import Future

import numpy as np
from qtpy.QtCore import QObject, Signal

from napari_vesselseg.analysis.inspection import Inspection
from napari_vesselseg.analysis.measuring.lesions import Lesion
from napari_vesselseg.analysis.measuring.measurement import Measurement
from napari_vesselseg.analysis.measuring.profile import Profile, profile_at
from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.review.document import Document
from napari_vesselseg.review.measuring import Annotations
from napari_vesselseg.review.record import Markers
from napari_vesselseg.scan import Array
from napari_vesselseg.widgets.inspector import Inspector
from napari_vesselseg.widgets.jobs import Latest
from napari_vesselseg.widgets.session import Session


class Measurer(QObject):
    """What the user chose is kept as array indices, so that it outlasts an edit."""

    changed = Signal()
    cursor_moved = Signal()

    def __init__(self, session: Session, inspector: Inspector) -> None:
        super().__init__()
        self._session, self._inspector, self._measuring = session, inspector, Latest(session.jobs)
        self.measurement: Measurement | None = None
        self.profile: Profile | None = None
        self.problem = ""
        """Why the chosen points give no profile."""
        self.cursor = 0
        """A row of the profile."""
        self._clicks: list[Array] = []
        self._cursor_at = np.zeros(0)
        self._document: Document | None = None
        self._measured: tuple[Inspection | None, tuple[Markers, ...]] = None, ()
        inspector.changed.connect(self._refresh)
        session.changed.connect(self._refresh)

    @property
    def is_busy(self) -> bool:
        return self._measuring.running

    @property
    def lesion(self) -> Lesion | None:
        """The profile's lesion nearest the cursor, whose markers are shown."""
        if not (profile := self.profile):
            return None
        return min(
            profile.lesions, key=lambda one: abs(profile.row_near(one.point) - self.cursor), default=None
        )

    def choose(self, *clicks: Array) -> None:
        """One array index for the vessel there, or two for the way between them."""
        self._clicks, self._cursor_at = list(clicks), clicks[-1] if clicks else np.zeros(0)
        self._show(self.measurement)

    def move_cursor(self, row: int) -> None:
        if self.profile and row != self.cursor:
            self.cursor, self._cursor_at = (
                row,
                self.profile.points[row] / self.profile.measurement.geometry.spacing,
            )
            self.cursor_moved.emit()

    def place_markers(self, lesion: Lesion, points: list[Array] | None) -> None:
        """None leaves them to be found again."""
        if measurement := self.measurement:
            at, *placed = (
                measurement.index_of(point) for point in [lesion.point, *(points or [lesion.point] * 2)]
            )
            markers = Markers(frame=self._session.frame, lesion=at, placed=placed)
            self._session.change(
                lambda one: one.place_markers(markers, lesion.lumen.width, keep=bool(points))
            )

    def _refresh(self) -> None:
        document, found = self._session.document, self._inspector.inspection
        if document is not self._document:
            self._document, self._clicks = document, []
        wanted = (found, document.markers) if document and found else (None, ())
        if wanted == self._measured:
            return
        self._measured = wanted
        if not (document and found):
            self._show(None)
            return

        def finished(future: Future[Measurement]) -> None:
            if wanted is self._measured:
                self._show(future.result())

        annotations, mask = Annotations.of(document), document.segmentation
        self._measuring.run(lambda: annotations.measure(mask, found.frame, found.vessels), finished)

    def _show(self, measurement: Measurement | None) -> None:
        self.measurement, self.profile, self.problem = measurement, None, ""
        if measurement and self._clicks:
            try:
                self.profile = profile_at(measurement, *self._clicks)
                self.cursor = self.profile.row_near(self._cursor_at * measurement.geometry.spacing)
            except VesselsegError as refusal:
                self.problem = str(refusal)
        self.changed.emit()
