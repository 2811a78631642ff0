"""One viewer, and the layers that the panel has put in it."""

from collections.abc import Callable
from typing import Any

from napari.components import ViewerModel
from napari.components.overlays import TextOverlay
from napari.layers import Layer

_SIDES = ("top_center", "middle_right", "bottom_center", "middle_left")


class Pane:
    """Layers are known by their role, never by name, and one that the user deleted is made again."""

    def __init__(self, viewer: ViewerModel) -> None:
        self.viewer = viewer
        self._layers: dict[str, Layer] = {}

    def get(self, role: str) -> Any:
        layer = self._layers.get(role)
        return layer if layer is not None and layer in self.viewer.layers else None

    def owns(self, layer: Layer) -> bool:
        return any(layer == own for own in self._layers.values())

    def show(self, role: str, make: Callable[[], Layer], *, visible: bool = True) -> Any:
        """The layer of this role, or None if it is to be hidden and was never made."""
        if (layer := self.get(role)) is None and visible:
            layer = self._layers[role] = make()
            selected = self.viewer.layers.selection.active
            self.viewer.add_layer(layer)
            if role != "mask" and selected is not None:
                self.viewer.layers.selection.active = selected
        if layer is not None and layer.visible != visible:
            layer.visible = visible
        return layer

    def layers(self) -> dict[str, Any]:
        return {role: layer for role, layer in self._layers.items() if layer in self.viewer.layers}

    def remove(self, *roles: str) -> None:
        for role in roles or list(self._layers)[::-1]:
            if (layer := self.get(role)) is not None:
                self.viewer.layers.remove(layer)
            self._layers.pop(role, None)

    def set_letters(self, letters: str) -> None:
        """The patient's sides, clockwise from the top; "" hides them."""
        overlays = self.viewer.canvas.overlays
        for side, letter in zip(_SIDES, letters or "    ", strict=True):
            if letters and side not in overlays:
                overlays[side] = TextOverlay(position=side, font_size=13, color="#ffd000")
            if side in overlays:
                overlays[side].update({"text": letter, "visible": bool(letters)})
