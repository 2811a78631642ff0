"""Keeps the viewer in step with the session."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from napari.layers import Image, Labels
from qtpy.QtCore import QTimer

from napari_vesselseg.analysis.breaks import reach_of
from napari_vesselseg.scan import Array
from napari_vesselseg.widgets.inspector import Inspector
from napari_vesselseg.widgets.session import Session
from napari_vesselseg.widgets.view import overlays
from napari_vesselseg.widgets.view.layout import Layout
from napari_vesselseg.widgets.view.overlays import Painting
from napari_vesselseg.widgets.view.pane import Pane
from napari_vesselseg.widgets.view.scene import VOLUME_ROLES, Scene
from napari_vesselseg.widgets.view.sides import AXIAL_LETTERS, SideViews
from napari_vesselseg.widgets.view.surfaces import Surfaces

_SETTLE_MS, _STEP_MS = 300, 15
_DONE = object()


class Stage:
    def __init__(self, viewer: Any, session: Session, inspector: Inspector) -> None:
        self.viewer, self._session, self._inspector = viewer, session, inspector
        # napari's crosshair trips this in NumPy 2.6, and napari would show it to the user with every CT.
        warnings.filterwarnings("ignore", "np.append converted", FutureWarning, r"napari\._vispy")
        self.main = Pane(viewer)
        self._surfaces = Surfaces(self.main)
        self.sides: SideViews | None = None
        self.prepare_viewer: Callable[[Any], None] = lambda _: None
        """Called with each side viewer as it is made."""
        self.window_listeners: list[Callable[[], None]] = []
        self.is_busy = False
        """While the side views are being set up."""
        self._stand_in: Image | None = None
        self._scene: Scene | None = None
        self._painted = QTimer()
        self._painted.setSingleShot(True)
        self._painted.timeout.connect(self.take_paint)
        session.case_changed.connect(self._open_case)
        session.mask_changed.connect(self._copy_mask)
        session.settling.connect(self.take_paint)
        inspector.changed.connect(self._draw)
        viewer.dims.events.point.connect(self._frame_moved)
        viewer.dims.events.ndisplay.connect(self._ndisplay_changed, position="first")

    @property
    def layout(self) -> Layout | None:
        return self._scene.layout if self._scene else None

    @property
    def panes(self) -> list[Pane]:
        is_volume = self._scene is not None and self._scene.layout.kind == "volume"
        return [self.main, *(self.sides.panes if self.sides and is_volume else [])]

    def make_way_for(self, layer: Image) -> None:
        """A reader's layer stands in until its scan opens as a case. Two scans' units must not mix."""
        self._stand_in = layer
        if self.sides:
            self.sides.unlink()
        self._session.jobs.post(self.main.remove)

    def _open_case(self) -> None:
        if self.sides and self.sides.was_closed:
            self.sides.close()
            self.sides = None
        document, panes, old, self._scene = self._session.document, self.panes, self._scene, None
        scene, self.is_busy = Scene(document) if document else None, False
        if self.sides:
            self.sides.unlink()
        self._surfaces.clear()
        self.viewer.dims.ndisplay = 2
        for pane in panes:
            if scene and old and scene.layout.kind == old.layout.kind:
                scene.take_over(pane, old)
            else:
                pane.remove()
        if self._stand_in is not None and self._stand_in in self.viewer.layers:
            self.viewer.layers.remove(self._stand_in)
        self._stand_in = None
        if scene is None:
            return
        scan, frame = scene.document.scan, self._session.frame
        self._draw_slices(self.main, scene)
        self._scene = scene  # only now: adding the first layer moves the frame slider
        self.viewer.dims.order = tuple(range(self.viewer.dims.ndim))
        self.viewer.scene.camera.orientation2d = ("down", "right")
        self.viewer.canvas.overlays["scale_bar"].visible = scan.spacing_mm is not None
        self.viewer.scene.overlays["crosshair"].visible = scan.kind == "volume"
        self.main.set_letters(AXIAL_LETTERS if scene.is_placed else "")
        self._move_to(np.array(scan.geometry.shape) // 2, frame)
        self.viewer.fit_to_view()
        if scan.kind == "volume":
            self._advance(self._open_sides(scene), scene)
        elif self.sides:
            self.sides.put_away()

    def _open_sides(self, scene: Scene) -> Iterator[None]:
        """In steps, between which the window stays alive."""
        yield
        sides = self.sides = self.sides or SideViews(self.viewer)
        while not sides.is_complete:
            self.prepare_viewer(sides.add_view())
            yield
        for pane in sides.panes:
            self._draw_slices(pane, scene)
            yield
        was_docked = sides.is_docked
        self._draw()
        sides.show(lettered=scene.is_placed)
        if not was_docked:  # the canvases have their sizes only once the dock is laid out
            yield
            self.fit()

    def _advance(self, steps: Iterator[None], scene: Scene) -> None:
        if scene is self._scene:
            self.is_busy = next(steps, _DONE) is not _DONE
            if self.is_busy:
                QTimer.singleShot(_STEP_MS, lambda: self._advance(steps, scene))

    def fit(self) -> None:
        for pane in self.panes:
            pane.viewer.fit_to_view()

    def _draw(self) -> None:
        if (scene := self._scene) is None or scene.document is not self._session.document:
            return
        look, found = self._inspector.look, self._inspector.inspection
        if not look.in_3d and self.viewer.dims.ndisplay == 3:
            self._surfaces.clear()
            self.viewer.dims.ndisplay = 2
        for pane in self.panes:
            self._draw_slices(pane, scene)
            overlays.show_centreline(pane, scene.layout, found if look.centreline else None)
        flat = self.panes[look.in_3d :]
        scene.labels["errors"].show(flat, overlays.errors_of(found) if look.overlay == "errors" else None)
        scene.labels["uncertainty"].show(
            flat, overlays.uncertainty_of(found) if look.overlay == "uncertainty" else None
        )
        if look.in_3d:
            self._draw_3d(scene)

    def _draw_slices(self, pane: Pane, scene: Scene) -> None:
        look = self._inspector.look
        visible = not (look.in_3d and pane is self.main)
        pane.show("scan", lambda: self._scan_layer(scene), visible=visible)
        mask = pane.show("mask", lambda: self._mask_layer(scene), visible=visible and look.mask != "hidden")
        contour, opacity = (1, 1.0) if look.mask == "outline" else (0, 0.45)
        if mask is not None and mask.contour != contour:
            mask.contour, mask.opacity = contour, opacity

    def _scan_layer(self, scene: Scene) -> Image:
        layer = scene.scan_layer()
        if (leader := self.main.get("scan")) is not None:
            layer.contrast_limits = leader.contrast_limits
        layer.events.contrast_limits.connect(self._share_window)
        return layer

    def _mask_layer(self, scene: Scene) -> Labels:
        layer = scene.mask_layer()
        layer.events.paint.connect(self._was_painted)
        for event in (layer.events.paint, layer.events.set_data):  # napari's undo emits only the second
            event.connect(self._may_be_painted)
        return layer

    def _draw_3d(self, scene: Scene) -> None:
        self._hide_volumes()
        if meshes := self._inspector.meshes:
            self._surfaces.show(scene.layout, meshes)
        if self.viewer.dims.ndisplay == 2:
            self.viewer.dims.ndisplay = 3

    def _hide_volumes(self) -> None:
        for role in VOLUME_ROLES:
            if (layer := self.main.get(role)) is not None:
                layer.visible = False

    def _ndisplay_changed(self) -> None:
        """Also from napari's own button, and then before it renders the volumes."""
        scene, in_3d = self._scene, self.viewer.dims.ndisplay == 3
        if scene is None or scene.layout.kind != "volume":
            return
        self.main.set_letters(AXIAL_LETTERS if scene.is_placed and not in_3d else "")
        self.viewer.scene.overlays["crosshair"].visible = not in_3d
        if in_3d:
            self._hide_volumes()

        def afterwards() -> None:
            if scene is self._scene and in_3d == (self.viewer.dims.ndisplay == 3):
                self._inspector.set_look(replace(self._inspector.look, in_3d=in_3d))
                if in_3d:
                    self._surfaces.face_the_patient()
                else:
                    self._surfaces.clear()
                    self.viewer.fit_to_view()

        QTimer.singleShot(0, afterwards)

    def set_window(self, limits: tuple[float, float]) -> None:
        for pane in self.panes:
            if (layer := pane.get("scan")) is not None and tuple(layer.contrast_limits) != tuple(limits):
                layer.contrast_limits = limits

    def _share_window(self, event: Any) -> None:
        self.set_window(event.source.contrast_limits)
        for listener in self.window_listeners:
            listener()

    def _copy_mask(self) -> None:
        if scene := self._scene:
            scene.follow_document()
            for pane in self.panes:
                self._draw_slices(pane, scene)
                if (layer := pane.get("mask")) is not None:
                    layer.refresh(thumbnail=False, extent=False)
                overlays.show_ring(pane, scene.layout, None, 0)

    def _was_painted(self) -> None:
        if self._scene:
            self._scene.was_painted = True

    def _may_be_painted(self) -> None:
        if not self._painted.isActive():
            self._painted.start(_SETTLE_MS)

    def take_paint(self) -> None:
        """What napari's own tools changed in the layer becomes a step in the document."""
        self._painted.stop()
        if (scene := self._scene) and scene.differs_from_document(self.main.get("mask")):
            with self._session.activity.reporting():
                scene.document.replace_mask(scene.mask.copy())
            self._copy_mask()

    def show_preview(self, painting: Painting | None) -> None:
        if self._scene:
            self._scene.labels["preview"].show(self.panes[self._inspector.look.in_3d :], painting)

    def show_profile(self, points: Array | None, cursor: int, *, follow: bool = False) -> None:
        """The chosen vessel's axis, with a dot at one of its rows. With `follow`, a CT's slices go there."""
        if scene := self._scene:
            indices = None if points is None else points / scene.layout.geometry.spacing
            if follow and indices is not None and scene.layout.kind == "volume":
                self.link_views_at(indices[cursor])
            for pane in self.panes:
                overlays.show_profile(pane, scene.layout, self._session.frame, indices, cursor)

    def _frame_moved(self) -> None:
        if self._scene and self._scene.layout.kind == "cine" and self.main.get("scan") is not None:
            last = len(self._scene.mask) - 1
            self._session.set_frame(min(max(round(self.viewer.dims.point[-3]), 0), last))

    def show_frame(self, frame: int) -> None:
        self.viewer.dims.set_point(-3, frame)

    def _move_to(self, index: Array, frame: int) -> Array:
        assert self._scene
        shown = self._scene.layout.shown(index, frame)
        self.viewer.dims.set_point(range(-len(shown), 0), shown * self._scene.layout.scale)
        return shown

    def link_views_at(self, index: Array) -> None:
        self._move_to(np.rint(index), self._session.frame)

    def go_to(self, index: Array) -> None:
        """Centre every view on a place, close enough to judge it, and ring it."""
        if (scene := self._scene) is None:
            return
        shown = self._move_to(index, self._session.frame)
        reach = reach_of(scene.layout.geometry)
        for pane in self.panes:
            dims, camera = pane.viewer.dims, pane.viewer.scene.camera
            world = np.append(np.zeros(dims.ndim - len(shown)), shown * scene.layout.scale)
            camera.center = tuple(world[list(dims.displayed)])
            camera.zoom = max(camera.zoom, min(pane.viewer.canvas.size) / (12 * reach))
            overlays.show_ring(pane, scene.layout, shown, 2 * reach)

    def close(self, *, clear: bool) -> None:
        """`clear` takes the layers away too, for when the panel goes and the window stays."""
        self._painted.stop()
        self._surfaces.close()
        self._scene = None
        self.viewer.dims.events.point.disconnect(self._frame_moved)
        self.viewer.dims.events.ndisplay.disconnect(self._ndisplay_changed)
        if self.sides:
            self.sides.close(undock=clear)
        if clear:
            self.main.remove()
            self.main.set_letters("")
