"""napari with the panel open."""

import gc
from pathlib import Path
from typing import Any

import napari

from napari_vesselseg.widgets.contributions import sample_scan


def open_window(path: Path | None = None, sample: str | None = None) -> Any:
    """The panel, in a new viewer."""
    viewer = napari.Viewer(title="Vesselseg: research use only")
    _, panel = viewer.window.add_plugin_dock_widget("napari-vesselseg", "Vessels")
    if path:
        panel.session.open([path])
    elif sample:
        panel.session.open_scan(lambda: sample_scan(sample))
    return panel


def launch(path: Path | None, sample: str | None) -> None:
    _panel = open_window(path, sample)  # held, or Python would collect the window
    gc.freeze()  # napari collects garbage for each layer removed, and need not go through its own modules
    napari.run()
