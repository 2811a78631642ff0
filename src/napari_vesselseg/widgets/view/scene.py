"""One case as arrays for napari's layers."""

import numpy as np
from napari.layers import Image, Labels

from napari_vesselseg.review.document import Document
from napari_vesselseg.scan.labels import CORONARY, VESSEL
from napari_vesselseg.widgets.view import palette
from napari_vesselseg.widgets.view.layout import Layout, scan_layer_data
from napari_vesselseg.widgets.view.overlays import SparseLabels
from napari_vesselseg.widgets.view.pane import Pane

_OVERLAYS = {"errors": palette.ERRORS, "uncertainty": palette.UNCERTAINTY, "preview": palette.PREVIEW}
VOLUME_ROLES = ("scan", "mask", *_OVERLAYS)


class Scene:
    def __init__(self, document: Document) -> None:
        scan = document.scan
        self.document, self.layout = document, Layout.of(scan.kind, scan.geometry)
        self.mask = document.mask.copy()
        """The layers' own copy, so that what napari's tools paint can be told from the document."""
        self._mask_version = document.mask_version
        self.was_painted = False
        self.labels = {
            name: SparseLabels(name, colours, self.layout, scan.shape) for name, colours in _OVERLAYS.items()
        }
        self._pixels, self._settings, _ = scan_layer_data(scan)

    @property
    def is_placed(self) -> bool:
        """Whether the patient's sides are known."""
        return self.layout.geometry.origin_mm is not None

    def scan_layer(self) -> Image:
        return Image(self._pixels, **self._settings)

    def mask_layer(self) -> Labels:
        settings = self.layout.label_settings("vessels") | {
            "opacity": 0.45,
            "metadata": self._settings["metadata"],
        }
        layer = Labels(self.layout.view(self.mask), **settings)
        layer.selected_label = CORONARY if self.layout.kind == "volume" else VESSEL
        return layer

    def take_over(self, pane: Pane, old: Scene) -> None:
        """Move into the last case's layers, which is several times quicker than making new ones."""
        if old.was_painted:  # napari would keep the layer's undo history, and replay it in this case
            pane.remove("mask")
        arrays = {"scan": self._pixels, "mask": self.layout.view(self.mask)}
        arrays |= {name: labels.shown for name, labels in self.labels.items()}
        regridded = [key for key in ("scale", "units") if self._settings[key] != old._settings[key]]
        for role, layer in pane.layers().items():
            editable = layer.editable
            layer.data = arrays[role] if role in arrays else np.empty((0, layer.ndim))
            layer.editable = editable
            for key in regridded + ["metadata"] * (role in ("scan", "mask")):
                setattr(layer, key, self._settings[key])
        if (layer := pane.get("scan")) is not None:
            layer.name = self._settings["name"]
            layer.reset_contrast_limits_range()
            layer.contrast_limits = self._settings["contrast_limits"]

    def follow_document(self) -> None:
        """Copy the voxels of its one new step or, when it has none or several, all of them."""
        document = self.document
        if document.mask_version == self._mask_version + 1:
            self.mask.put(document.last_changed, document.mask.take(document.last_changed))
        else:
            np.copyto(self.mask, document.mask)
        self._mask_version = document.mask_version

    def differs_from_document(self, layer: Labels | None) -> bool:
        """Whether napari's tools, or a script, have changed the mask through its layer."""
        shown = self.layout.view(self.mask)
        if layer is not None and not np.may_share_memory(layer.data, shown):
            if layer.data.shape == shown.shape:
                np.copyto(shown, layer.data, "unsafe")
            layer.data = shown
        # Slice by slice, which needs no array as large as the volume.
        ours, theirs = (mask.reshape(-1, *mask.shape[-2:]) for mask in (self.mask, self.document.mask))
        return not all(map(np.array_equal, ours, theirs, strict=True))
