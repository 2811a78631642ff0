"""Procedural angiograms and cardiac CT, each with its exact mask."""

from collections.abc import Callable

from napari_vesselseg.scan import Scan, Segmentation
from napari_vesselseg.simulate.angiogram import simulate_angiogram, simulate_cine
from napari_vesselseg.simulate.ct import random_ct, simulate_ct
from napari_vesselseg.simulate.varied import random_angiogram

__all__ = ["SAMPLES", "random_angiogram", "random_ct", "simulate_angiogram", "simulate_cine", "simulate_ct"]

SAMPLES: dict[str, Callable[[], tuple[Scan, Segmentation]]] = {
    "angiogram": simulate_angiogram,
    "cine": simulate_cine,
    "ct": simulate_ct,
}
