"""Find coronary vessels in X-ray angiograms and cardiac CT. For research only."""

from importlib import import_module
from typing import TYPE_CHECKING

from napari_vesselseg.errors import VesselsegError

if TYPE_CHECKING:
    from napari_vesselseg.analysis.evaluation import evaluate
    from napari_vesselseg.analysis.vessels import centreline
    from napari_vesselseg.editing.api import add_vessel, remove_branch
    from napari_vesselseg.inference.segment import segment
    from napari_vesselseg.io.load import load
    from napari_vesselseg.io.masks import load_mask, save_mask
    from napari_vesselseg.review.measuring import measure
    from napari_vesselseg.scan import Geometry, Scan, Segmentation

__all__ = [
    "Geometry",
    "Scan",
    "Segmentation",
    "VesselsegError",
    "add_vessel",
    "centreline",
    "evaluate",
    "load",
    "load_mask",
    "measure",
    "remove_branch",
    "save_mask",
    "segment",
]

# Imported on first use, so that `vesselseg --help` pays for none of the imaging libraries.
_HOMES = {
    "Geometry": "scan",
    "Scan": "scan",
    "Segmentation": "scan",
    "add_vessel": "editing.api",
    "centreline": "analysis.vessels",
    "evaluate": "analysis.evaluation",
    "remove_branch": "editing.api",
    "load": "io.load",
    "load_mask": "io.masks",
    "measure": "review.measuring",
    "save_mask": "io.masks",
    "segment": "inference.segment",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
