"""The 3D view. It shows meshes, since a volume cannot be turned smoothly without a GPU."""

from functools import partial

import numpy as np
from napari.layers import Points, Surface
from napari.utils.color import ColorArray
from qtpy.QtCore import QTimer

from napari_vesselseg.analysis.meshes import Mesh
from napari_vesselseg.scan import Array
from napari_vesselseg.widgets.view import palette
from napari_vesselseg.widgets.view.layout import Layout
from napari_vesselseg.widgets.view.pane import Pane

_NAMES = {"surface": "vessels in 3D", "missed": "missed branches"}
_RELIGHT_MS = 150


class Surfaces:
    """Lit here, from the camera, whenever that comes to rest.

    napari's own light falls from behind once the camera is set not to mirror the volume.
    """

    def __init__(self, pane: Pane) -> None:
        self._pane, self._camera = pane, pane.viewer.scene.camera
        self._meshes: tuple[Mesh, Mesh | None] | None = None
        self._unlit: dict[str, tuple[Array, Array]] = {}
        self._resting = QTimer()
        self._resting.setSingleShot(True)
        self._resting.timeout.connect(self._relight)
        self._camera.events.angles.connect(self._turned)

    def face_the_patient(self) -> None:
        """From the front, head up. napari's default handedness would mirror an LPS volume."""
        self._camera.orientation = ("away", "down", "right")
        self._camera.set_view_direction(view_direction=(0, 1, 0), up_direction=(1, 0, 0))
        self._pane.viewer.fit_to_view()
        self._relight()

    def show(self, layout: Layout, meshes: tuple[Mesh, Mesh | None]) -> None:
        """By class, or by error when there is a mesh of missed branches."""
        if meshes is self._meshes:
            return
        self._pane.remove(*_NAMES)
        self._meshes, self._unlit = meshes, {}
        colours = palette.class_colours("volume") if meshes[1] is None else palette.ERRORS
        table = ColorArray([colours.get(value, palette.AGREEMENT) for value in range(256)])[:, :3]
        for role, mesh in zip(_NAMES, meshes, strict=True):
            if mesh is not None and len(mesh.triangles):
                vertices = layout.shown(mesh.vertices)
                self._unlit[role] = (
                    np.asarray(table)[mesh.values],
                    _normals(vertices * layout.scale, mesh.triangles),
                )
                style = {"vertex_colors": self._lit(role), "shading": "none", "blending": "opaque"}
                self._pane.show(
                    role,
                    partial(Surface, (vertices, mesh.triangles), **style, **layout.settings(_NAMES[role])),
                )
        self._pane.show("sides", lambda: _side_letters(layout), visible=layout.geometry.origin_mm is not None)

    def clear(self) -> None:
        self._meshes, self._unlit = None, {}
        self._pane.remove(*_NAMES, "sides")

    def close(self) -> None:
        self._resting.stop()
        self._camera.events.angles.disconnect(self._turned)

    def _lit(self, role: str) -> Array:
        colours, normals = self._unlit[role]
        lit: Array = colours * (0.35 + 0.65 * np.abs(normals @ self._camera.view_direction))[:, None]
        return lit

    def _turned(self) -> None:
        self._resting.start(_RELIGHT_MS)

    def _relight(self) -> None:
        for role in self._unlit:
            if (layer := self._pane.get(role)) is not None:
                layer.vertex_colors = self._lit(role)


def _normals(vertices: Array, triangles: Array) -> Array:
    a, b, c = np.moveaxis(vertices[triangles], 1, 0)
    of_faces = np.cross(b - a, c - a).repeat(3, 0)
    sums = np.column_stack([np.bincount(triangles.ravel(), part, len(vertices)) for part in of_faces.T])
    normals: Array = sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-12)
    return normals


def _side_letters(layout: Layout) -> Points:
    half = (np.array(layout.geometry.shape)[list(layout.order)] - 1) / 2
    text = {"string": list("HLFR"), "color": "#ffd000", "size": 13}
    places = half + np.vstack([np.diag(half)[::2], -np.diag(half)[::2]])
    return Points(
        places,
        size=0.01,
        opacity=1,
        face_color="transparent",
        border_width=0,
        text=text,
        **layout.settings("sides"),
    )
