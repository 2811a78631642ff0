"""The 3D view. It shows meshes, since a volume cannot be turned smoothly without a GPU."""

from typing import Any

import numpy as np
from napari.layers import Points, Surface
from napari.utils.color import ColorArray

from napari_vesselseg.analysis.meshes import Mesh
from napari_vesselseg.widgets.view import palette
from napari_vesselseg.widgets.view.layout import Layout
from napari_vesselseg.widgets.view.pane import Pane

ROLES = ("surface", "missed", "sides")


def face_the_patient(viewer: Any) -> None:
    """From the front, head up. napari's default handedness would mirror an LPS volume."""
    viewer.scene.camera.orientation = ("away", "down", "right")
    viewer.scene.camera.set_view_direction(view_direction=(0, 1, 0), up_direction=(1, 0, 0))
    viewer.fit_to_view()


def show_meshes(pane: Pane, layout: Layout, mesh: Mesh, missed: Mesh | None) -> None:
    """By class, or by error when there is a mesh of missed branches."""
    pane.remove("surface", "missed")
    colours = palette.class_colours("volume") if missed is None else palette.ERRORS
    table = ColorArray([colours.get(value, palette.AGREEMENT) for value in range(256)])
    for role, name, part in (("surface", "vessels in 3D", mesh), ("missed", "missed branches", missed)):
        if part is not None and len(part.triangles):
            triangles = part.triangles[:, ::-1] if layout.is_mirrored else part.triangles
            data = layout.shown(part.vertices), triangles
            layer = Surface(
                data,
                vertex_colors=table[part.values],
                shading="smooth",
                blending="opaque",
                **layout.settings(name),
            )
            pane.show(role, lambda layer=layer: layer)  # type: ignore[misc]
    pane.show("sides", lambda: _side_letters(layout))


def _side_letters(layout: Layout) -> Points:
    half = (np.array(layout.geometry.shape)[list(layout.order)] - 1) / 2
    text = {"string": list("HLFR"), "color": "#ffd000", "size": 13}
    return Points(
        half + np.vstack([np.diag(half)[::2], -np.diag(half)[::2]]),
        size=0.01,
        text=text,
        **layout.settings("sides"),
    )
