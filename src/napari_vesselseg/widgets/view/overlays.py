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


def _show_dots(pane: Pane, layout: Layout, name: str, frame: int, groups: list[tuple[Array, str]]) -> None:
    """Groups of array indices, each with its colour. The first makes a line, and the rest are larger."""

    def make() -> Points:
        layer = Points(
            ndim=len(layout.order),
            border_width=0,
            antialiasing=0,
            canvas_size_limits=(2, 12),
            blending="translucent_no_depth",
            **layout.settings(name),
        )
        layer.editable = False
        return layer

    layer = pane.show(name, make, visible=bool(groups))
    if groups:
        indices, colours = zip(*groups, strict=True)
        kinds = np.repeat(range(len(groups)), list(map(len, indices)))
        with layer.events.blocker_all():
            layer.data = layout.shown(np.vstack(indices), frame)
            if len(kinds):
                layer.size = np.where(kinds, 2.5 if layout.kind == "volume" else 4, 1.4)
                layer.face_color = ColorArray(colours)[kinds]
        layer.refresh()


def show_centreline(pane: Pane, layout: Layout, found: Inspection | None) -> None:
    groups = []
    if found:
        line, spacing = found.vessels.centreline, layout.geometry.spacing
        groups = [(line.points / spacing, palette.CENTRELINE)] + [
            (np.reshape([line.nodes[node] for node in nodes], (-1, line.ndim)) / spacing, colour)
            for nodes, colour in ((line.junctions, palette.JUNCTION), (line.ends, palette.END))
        ]
    _show_dots(pane, layout, "centreline", found.frame if found else 0, groups)


def show_profile(pane: Pane, layout: Layout, frame: int, indices: Array | None, cursor: int) -> None:
    groups = []
    if indices is not None:
        groups = [(indices[::3], palette.CHOSEN), (indices[cursor : cursor + 1], palette.CENTRELINE)]
    _show_dots(pane, layout, "measured vessel", frame, groups)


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
