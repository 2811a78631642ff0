"""The layers drawn over the mask: errors, uncertainty, the centreline and a tool's preview."""

import numpy as np
from napari.layers import Labels, Points
from napari.utils.color import ColorArray

from napari_vesselseg.analysis.inspection import Inspection
from napari_vesselseg.scan import Array
from napari_vesselseg.widgets.view import palette
from napari_vesselseg.widgets.view.layout import Layout
from napari_vesselseg.widgets.view.pane import Pane

Painting = tuple[int, Array, Array]
"""A frame, indices into it or into the volume, and their values."""


class SparseLabels:
    """A labels layer in which few voxels are set, so that only they are cleared for the next painting."""

    def __init__(self, name: str, colours: dict[int, str], layout: Layout, shape: tuple[int, ...]) -> None:
        self._name, self._colours, self._layout = name, colours, layout
        self._array = np.zeros(shape, np.uint8)
        self.shown = layout.view(self._array)
        self._painted: tuple[Array | int, ...] | None = None

    def show(self, panes: list[Pane], painting: Painting | None) -> None:
        if self._painted:
            self._array[self._painted] = 0
            self._painted = None
        if painting:
            frame, indices, values = painting
            self._painted = (*[frame] * (self._layout.kind == "cine"), *indices.T)
            self._array[self._painted] = values
        for pane in panes:
            if (
                layer := pane.show(self._name, self._make, visible=painting is not None)
            ) is not None and painting:
                layer.refresh(thumbnail=False, extent=False)

    def _make(self) -> Labels:
        layer = Labels(self.shown, **self._layout.label_settings(self._name, self._colours))
        layer.editable = False
        return layer


def errors_of(found: Inspection | None) -> Painting | None:
    if found is None or found.errors is None:
        return None
    parts = found.errors.extra, found.errors.lacking
    return (
        found.frame,
        np.vstack([part.voxels.indices for part in parts]),
        np.concatenate([part.classes for part in parts]),
    )


def uncertainty_of(found: Inspection | None) -> Painting | None:
    return (
        (found.frame, found.uncertain[0].indices, found.uncertain[1]) if found and found.uncertain else None
    )


def show_centreline(pane: Pane, layout: Layout, found: Inspection | None) -> None:
    def make() -> Points:
        layer = Points(
            ndim=len(layout.order),
            border_width=0,
            antialiasing=0,
            canvas_size_limits=(2, 12),
            blending="translucent_no_depth",
            **layout.settings("centreline"),
        )
        layer.editable = False
        return layer

    layer = pane.show("centreline", make, visible=found is not None)
    if found:
        line = found.vessels.centreline
        nodes = [line.nodes[node] for node in (*line.junctions, *line.ends)]
        kinds = np.repeat(range(3), [len(line.points), len(line.junctions), len(line.ends)])
        with layer.events.blocker_all():
            layer.data = layout.shown(np.vstack([line.points, *nodes]) / layout.geometry.spacing, found.frame)
            if len(kinds):
                layer.size = np.array([1.4, 4, 4] if layout.kind != "volume" else [1.4, 2.5, 2.5])[kinds]
                layer.face_color = ColorArray([palette.CENTRELINE, palette.JUNCTION, palette.END])[kinds]
        layer.refresh()


def show_ring(pane: Pane, layout: Layout, position: Array | None, diameter: float) -> None:
    """A ring round a place; `position` is in data coordinates and `diameter` in the grid's unit."""

    def make() -> Points:
        style = {
            "face_color": "transparent",
            "border_color": "#ffd000",
            "border_width": 0.04,
            "blending": "translucent_no_depth",
        }
        layer = Points(ndim=len(layout.order), **style, **layout.settings("place"))
        layer.editable = False
        return layer

    layer = pane.show("place", make, visible=position is not None)
    if position is not None:
        layer.data, layer.size = position[None], diameter / layout.scale[-1]
        layer.selected_data = set()
