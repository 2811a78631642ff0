"""The reader, the writer and the samples that napari's menus call."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import napari
import numpy as np
from qtpy.QtWidgets import QApplication

from napari_vesselseg.errors import ChoiceNeeded, VesselsegError
from napari_vesselseg.io.cases import find_cases
from napari_vesselseg.io.formats import format_of
from napari_vesselseg.io.load import load_case
from napari_vesselseg.io.masks import as_labels, load_mask, save_mask
from napari_vesselseg.scan import Array, Scan, Segmentation
from napari_vesselseg.widgets import dialogs
from napari_vesselseg.widgets.jobs import while_painting
from napari_vesselseg.widgets.view.layout import METADATA_KEY, Layout, scan_layer_data

LayerData = tuple[Array, dict[str, Any], str]

OPENED_KEY = "vesselseg_opened"
"""In a scan layer's metadata: the paths asked for, which may hold more cases, and the series chosen."""


def can_open(path: Path) -> bool:
    try:
        return path.suffix != ".zarr" if path.is_dir() else format_of(path) is not None
    except VesselsegError:
        return False


def get_reader(path: str | list[str]) -> Callable[[str | list[str]], list[LayerData]] | None:
    return _read if all(map(can_open, _paths(path))) else None


def _paths(path: str | list[str]) -> list[Path]:
    return [Path(path)] if isinstance(path, str) else list(map(Path, path))


def _read(path: str | list[str]) -> list[LayerData]:
    """The first case; the panel lists the rest."""
    paths = _paths(path)
    cases = while_painting(lambda: find_cases(paths))
    case = next((case for case in cases if not case.problem), cases[0])
    choices: dict[str, Any] = {}
    while True:
        try:
            scan = while_painting(lambda: load_case(case, **choices))
            break
        except ChoiceNeeded as question:
            if not (QApplication.instance() and (answer := dialogs.choose(question))):
                raise
            choices[question.option] = answer
    if not case.series and format_of(case.path) != "dicom" and _is_mask(scan):
        layout = Layout.of(scan.kind, scan.geometry)
        settings = layout.label_settings(scan.name) | {"opacity": 0.5, "metadata": {METADATA_KEY: scan}}
        return [(layout.view(load_mask(case.path, kind=scan.kind).mask), settings, "labels")]
    image = scan_layer_data(scan)
    image[1]["metadata"][OPENED_KEY] = paths, choices.get("series")
    return [image]


def _is_mask(scan: Scan) -> bool:
    sample = scan.pixels.reshape(-1)[:: 1 + scan.pixels.size // 300_000]
    return bool(len(np.unique(sample)) <= 26 and (sample == 0).mean() > 0.5)


def write_mask(path: str, data: Array, attributes: dict[str, Any]) -> list[str]:
    """A labels layer, on the grid of the scan that it was made on. napari has asked about overwriting."""
    viewer = napari.current_viewer()
    images = (
        [layer.metadata for layer in viewer.layers if getattr(layer.data, "shape", None) == data.shape]
        if viewer
        else []
    )
    scan = next(
        (known[METADATA_KEY] for known in (attributes["metadata"], *images) if METADATA_KEY in known), None
    )
    if scan is None:
        raise VesselsegError(
            path, "this layer's place in the patient is unknown", "open its scan with Vesselseg"
        )
    mask = as_labels(path, np.ascontiguousarray(Layout.of(scan.kind, scan.geometry).stored(np.asarray(data))))
    return [
        str(file)
        for file in save_mask(path, Segmentation(mask, scan.kind, scan.geometry), scan, overwrite=True)
    ]


def sample_scan(name: str) -> Scan:
    from napari_vesselseg.simulate import SAMPLES

    return SAMPLES[name]()[0]


def _sample(name: str) -> list[LayerData]:
    return [scan_layer_data(while_painting(lambda: sample_scan(name)))]


def angiogram_sample() -> list[LayerData]:
    return _sample("angiogram")


def cine_sample() -> list[LayerData]:
    return _sample("cine")


def ct_sample() -> list[LayerData]:
    return _sample("ct")
