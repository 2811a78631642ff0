"""What a click or a drag on the image does."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from qtpy.QtCore import QObject, Signal

from napari_vesselseg.editing.add import add_vessel
from napari_vesselseg.editing.branches import name_branch, remove_branch
from napari_vesselseg.editing.brushes import brush, change_width
from napari_vesselseg.editing.edit import Edit, Subject
from napari_vesselseg.scan import Array
from napari_vesselseg.widgets.jobs import Latest
from napari_vesselseg.widgets.session import Session
from napari_vesselseg.widgets.view.palette import SUPPORTED, UNSUPPORTED
from napari_vesselseg.widgets.view.stage import Stage

Tool = Literal[
    "add", "remove", "brush", "erase", "wider", "narrower", "name", "vessel", "between", "catheter"
]
MEASURING_TOOLS = ("vessel", "between", "catheter")

_HINTS: dict[Tool | None, str] = {
    None: "Choose a tool, then click on the image.",
    "add": "Click where the missing stretch starts.",
    "remove": "Click a loose piece, or a branch to remove with what hangs from it.",
    "brush": "Drag to paint.",
    "erase": "Drag to erase.",
    "wider": "Click where the vessel should be wider.",
    "narrower": "Click where the vessel should be narrower.",
    "name": "Click a branch to give it the chosen name.",
    "vessel": "Click a vessel.",
    "between": "Click the first of two points on the vessels.",
    "catheter": "Zoom in, and click one edge of the catheter.",
}
_SECOND_HINTS: dict[Tool | None, str] = {
    "add": "Click where it ends. The preview follows the pointer.",
    "between": "Click the second point.",
    "catheter": "Click the edge straight opposite.",
}
_CLICK_PX = 4  # a press that moves further pans the view


@dataclass(frozen=True)
class _Doubtful:
    """A path with no contrast, waiting for the user's word."""

    edit: Edit
    frame: int


class Tools(QObject):
    changed = Signal()
    picked = Signal(list)
    """A measuring tool's one or two array indices."""
    pointed = Signal(object)
    """An array index that was clicked with no tool, or that the pointer passed on a frame while measuring."""

    def __init__(self, session: Session, stage: Stage) -> None:
        super().__init__()
        self._session, self._stage = session, stage
        self.tool: Tool | None = None
        self.size = 2.0
        """The brush's diameter, in the grid's unit."""
        self.value = 0
        """What Name gives a branch."""
        self.doubtful: _Doubtful | None = None
        self._start: Array | None = None
        self._warning = ""
        self._previews = Latest(session.jobs)
        self._queue: list[tuple[Callable[[Subject], Edit], int]] = []
        stage.prepare_viewer = self.attach
        self.attach(stage.viewer)
        session.case_changed.connect(self._forget_case)
        session.frame_changed.connect(self.cancel)
        session.settling.connect(self._finish_now)

    @property
    def hint(self) -> str:
        if self.doubtful:
            return self.doubtful.edit.warning
        if self._start is not None:
            return self._warning or _SECOND_HINTS[self.tool]
        return _HINTS[self.tool]

    @property
    def is_warning(self) -> bool:
        return bool(self.doubtful or self._warning)

    @property
    def is_busy(self) -> bool:
        return bool(self._queue)

    def attach(self, viewer: Any) -> None:
        viewer.mouse_drag_callbacks.append(self._pressed)
        viewer.mouse_move_callbacks.append(self._hovered)

    def detach(self) -> None:
        self._stage.viewer.mouse_drag_callbacks.remove(self._pressed)
        self._stage.viewer.mouse_move_callbacks.remove(self._hovered)

    def choose(self, tool: Tool | None) -> None:
        self.tool = tool
        for layer in self._stage.viewer.layers.selection:  # or napari's own tool would act on the click too
            layer.mode = "pan_zoom"
        self.cancel()

    def toggle(self, tool: Tool) -> None:
        self.choose(None if tool == self.tool else tool)

    def cancel(self) -> None:
        """Forget a first click or a path in doubt."""
        if self._start is not None or self.doubtful:
            self._stage.show_preview(None)
        self._start, self.doubtful, self._warning = None, None, ""
        self.changed.emit()

    def escape(self) -> None:
        """Take back a first click or, with none made, put the tool down."""
        self.choose(self.tool if self._start is not None or self.doubtful else None)

    def accept(self) -> None:
        """Keep the path in doubt, as drawn."""
        if doubtful := self.doubtful:
            self.cancel()
            self._session.change(lambda document: document.apply(doubtful.edit, doubtful.frame))

    def _forget_case(self) -> None:
        self._queue = []
        self.cancel()

    def _index(self, viewer: Any, event: Any) -> Array | None:
        layout = self._stage.layout
        if layout is None or viewer.dims.ndisplay == 3:
            return None
        index = layout.index_at(event.position)
        return index if ((index >= -0.5) & (index < np.subtract(layout.geometry.shape, 0.5))).all() else None

    def _pressed(self, viewer: Any, event: Any) -> Iterator[None]:
        document, index, pressed_at = self._session.editable, self._index(viewer, event), np.array(event.pos)
        if document is None or index is None or event.button != 1:
            return
        if self.tool in ("brush", "erase"):
            yield from self._stroke(viewer, event, index)
            return
        yield
        while event.type == "mouse_move":
            yield
        if np.linalg.norm(event.pos - pressed_at) <= _CLICK_PX and document is self._session.editable:
            self.click(index)

    def _stroke(self, viewer: Any, event: Any, first: Array) -> Iterator[None]:
        document, frame, points = self._session.document, self._session.frame, [first]
        assert document
        subject, value, covered = document.subject(frame), 0 if self.tool == "erase" else None, []
        while event.type != "mouse_release":
            if (index := self._index(viewer, event)) is not None:
                points.append(index)
                covered.append(brush(subject, points[-2:], self.size, 0).indices)
                indices = np.vstack(covered)
                self._stage.show_preview(
                    (frame, indices, np.full(len(indices), UNSUPPORTED if value == 0 else SUPPORTED))
                )
            event.handled = True  # so that the view does not pan
            yield
        if document is self._session.document:
            self._stage.show_preview(None)
            self._run(partial(brush, indices=points, size=self.size, value=value))

    def click(self, index: Array) -> None:
        if self.tool in _SECOND_HINTS:
            self._click_of_two(index)
        elif self.tool == "vessel":
            self.picked.emit([index])
        elif self.tool == "remove":
            self._run(partial(remove_branch, index=index))
        elif self.tool == "name":
            self._run(partial(name_branch, index=index, value=self.value))
        elif self.tool in ("wider", "narrower"):
            self._run(partial(change_width, index=index, size=self.size, wider=self.tool == "wider"))
        else:
            self.pointed.emit(index)
            if self._stage.layout and self._stage.layout.kind == "volume":
                self._stage.link_views_at(index)

    def _click_of_two(self, index: Array) -> None:
        start = self._start
        self.cancel()
        if start is not None and self.tool in MEASURING_TOOLS:
            self.picked.emit([start, index])
        elif start is not None:
            self._run(partial(add_vessel, start=start, end=index))
        elif document := self._session.document:
            self._start, subject = index, document.subject(self._session.frame)
            self._preview(brush(subject, index, (1 if self.tool == "catheter" else 4) * subject.scale, 1))

    def _hovered(self, viewer: Any, event: Any) -> None:
        start, document = self._start, self._session.editable
        if document is None or (end := self._index(viewer, event)) is None:
            return
        if self.tool in MEASURING_TOOLS and len(end) == 2:
            self.pointed.emit(end)
        if start is None or self.tool != "add":
            return

        def finished(future: Future[Edit]) -> None:
            if start is self._start and not future.exception():
                self._preview(future.result())

        subject = document.subject(self._session.frame)
        self._previews.run(lambda: add_vessel(subject, start, end), finished)

    def _preview(self, edit: Edit) -> None:
        values = (
            np.full(len(edit.indices), SUPPORTED)
            if edit.drawn is None
            else np.where(edit.drawn, UNSUPPORTED, SUPPORTED)
        )
        self._stage.show_preview((self._session.frame, edit.indices, values))
        self._warning = edit.warning
        self.changed.emit()

    def _run(self, tool: Callable[[Subject], Edit]) -> None:
        """Clicks take effect in order, each on the result of the last, however fast they come."""
        self._queue.append((tool, self._session.frame))
        if len(self._queue) == 1:
            self._run_first()

    def _run_first(self) -> None:
        self._stage.take_paint()
        document, queue = self._session.document, self._queue
        assert document
        (tool, frame), version = queue[0], document.mask_version

        def finished(future: Future[Edit]) -> None:
            if queue is not self._queue:
                return
            self._stage.take_paint()
            if version == document.mask_version:  # else the mask changed meanwhile, and the tool runs again
                queue.pop(0)
                self._deliver(future.result, frame)
            if queue:
                self._run_first()

        subject = document.subject(frame)
        self._session.jobs.run(lambda: tool(subject), finished)

    def _finish_now(self) -> None:
        """A click just before Approve, Undo or Next must land before them."""
        queue, self._queue = self._queue, []
        if document := self._session.document:
            for tool, frame in queue:
                self._deliver(partial(tool, document.subject(frame)), frame)

    def _deliver(self, result: Callable[[], Edit], frame: int) -> None:
        self._session.activity.say("")
        with self._session.activity.reporting():
            edit = result()
            if edit.warning:
                self.doubtful = _Doubtful(edit, frame)
                self._preview(edit)
            elif document := self._session.document:
                document.apply(edit, frame)
