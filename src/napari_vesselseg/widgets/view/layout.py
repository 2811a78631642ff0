"""The one place that turns a scan's geometry into layer settings.

A volume is shown in the axial LPS order closest to its own, through views, and without any oblique
rotation: napari would not slice that. The true geometry is kept for saving.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from napari.utils.colormaps import CyclicLabelColormap
from numpy.typing import ArrayLike

from napari_vesselseg.scan import Array, Geometry, Kind, Scan
from napari_vesselseg.scan.windows import fitting_window
from napari_vesselseg.widgets.view.palette import ANY_VESSEL, class_colours

METADATA_KEY = "vesselseg"


@dataclass(frozen=True)
class Layout:
    kind: Kind
    geometry: Geometry
    order: tuple[int, ...]
    flips: tuple[int, ...]

    @classmethod
    def of(cls, kind: Kind, geometry: Geometry) -> Layout:
        order, flips = geometry.upright() if kind == "volume" else (tuple(range(2 + (kind == "cine"))), ())
        return cls(kind, geometry, order, flips)

    def view(self, array: Array) -> Array:
        return np.flip(array.transpose(self.order), self.flips)

    def stored(self, shown: Array) -> Array:
        """The inverse of `view`."""
        return np.flip(shown, self.flips).transpose(np.argsort(self.order).tolist())

    @property
    def scale(self) -> Array:
        scale: Array = np.append([1] * (self.kind == "cine"), self.geometry.spacing)[list(self.order)]
        return scale

    def _flipped(self, shown: Array) -> Array:
        for axis in self.flips:
            shown[..., axis] = self.geometry.shape[self.order[axis]] - 1 - shown[..., axis]
        return shown

    def shown(self, indices: ArrayLike, frame: int = 0) -> Array:
        """Indices into a frame or the volume, as a layer's data coordinates."""
        indices = np.array(indices, float)
        return (
            np.insert(indices, 0, frame, -1)
            if self.kind == "cine"
            else self._flipped(indices[..., self.order])
        )

    def index_at(self, position: ArrayLike) -> Array:
        """A position in the viewer, as an index into the frame or the volume."""
        shown = np.asarray(position, float)[-len(self.order) :] / self.scale
        return shown[1:] if self.kind == "cine" else self._flipped(shown)[np.argsort(self.order)]

    def settings(self, name: str) -> dict[str, Any]:
        unit = "mm" if self.geometry.spacing_mm else "pixel"
        axes = {
            "frame": ("row", "column"),
            "cine": ("frame", "row", "column"),
            "volume": ("up", "back", "left"),
        }
        units = ("pixel",) * (self.kind == "cine") + (unit,) * self.geometry.ndim
        return {"name": name, "scale": tuple(self.scale), "units": units, "axis_labels": axes[self.kind]}

    def label_settings(self, name: str, colours: dict[int, str] | None = None) -> dict[str, Any]:
        known = {0: "transparent"} | (class_colours(self.kind) if colours is None else colours)
        # A table of all 256 values: a DirectLabelColormap has numba, where installed, compile for a second.
        colormap = CyclicLabelColormap(colors=[known.get(value, ANY_VESSEL) for value in range(256)])
        return {**self.settings(name), "colormap": colormap, "opacity": 1.0}


def scan_layer_data(scan: Scan) -> tuple[Array, dict[str, Any], str]:
    layout = Layout.of(scan.kind, scan.geometry)
    settings = {
        "contrast_limits": fitting_window(scan),
        "interpolation2d": "linear",
        "metadata": {METADATA_KEY: scan},
    }
    return layout.view(scan.pixels), layout.settings(scan.name) | settings, "image"
