"""Find coronary vessels in X-ray angiograms and cardiac CT. For research only."""

from importlib import import_module
from typing import TYPE_CHECKING

from napari_vesselseg.errors import VesselsegError

if TYPE_CHECKING:
    from napari_vesselseg.inference.segment import segment
    from napari_vesselseg.io.load import load
    from napari_vesselseg.io.masks import load_mask, save_mask
    from napari_vesselseg.scan import Geometry, Scan, Segmentation

__all__ = ["Geometry", "Scan", "Segmentation", "VesselsegError", "load", "load_mask", "save_mask", "segment"]

# Imported on first use, so that `vesselseg --help` pays for none of the imaging libraries.
_HOMES = {
    "Geometry": "scan",
    "Scan": "scan",
    "Segmentation": "scan",
    "load": "io.load",
    "load_mask": "io.masks",
    "save_mask": "io.masks",
    "segment": "inference.segment",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
