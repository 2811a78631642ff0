"""Cases as the network sees them, in files from which patches are read without loading the rest."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from napari_vesselseg.models.card import BavtSpec, CtnSpec
from napari_vesselseg.models.model_grid import on_model_grid
from napari_vesselseg.models.preprocessing import prepare_frames
from napari_vesselseg.review.document import DRAWN
from napari_vesselseg.scan import Array, Scan
from napari_vesselseg.scan.grids import resample
from napari_vesselseg.scan.labels import CT_CLASSES
from vesselseg_training.data.coverage import UNKNOWN, ct_codes
from vesselseg_training.data.examples import Labelled

_CENTRES = 512

Teacher = Callable[[Scan], Array]
"""The parent model's mask of a scan."""


@dataclass(frozen=True)
class Item:
    """A cached frame or volume. It holds no name, so that it may be written down."""

    key: str
    covers: tuple[str, ...]
    content: str
    held_out: bool


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, key: str, part: str) -> Array:
        array: Array = np.load(self.folder / f"{key}-{part}.npy", mmap_mode="r")
        return array

    def write(self, key: str, parts: dict[str, Array]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        for part, array in parts.items():
            np.save(self.folder / f"{key}-{part}.npy", array)

    def add(self, key: str, case: Labelled, spec: BavtSpec | CtnSpec, teacher: Teacher | None) -> None:
        self.write(key, _frame(case, spec) if isinstance(spec, BavtSpec) else _volume(case, spec, teacher))


def _frame(case: Labelled, spec: BavtSpec) -> dict[str, Array]:
    """The label keeps its own grid, so that its edge is interpolated once, as the patch is cut."""
    scan, labels = case.scan, case.mask.copy()
    exposed = None if scan.exposed is None else torch.from_numpy(scan.exposed)
    image = prepare_frames(torch.from_numpy(scan.pixels.astype(np.float32))[None, None], spec, exposed)
    if case.marks is not None:  # learning what was drawn without contrast would teach it to hide occlusions
        labels[case.marks == DRAWN] = UNKNOWN
    return {"image": image[0, 0].half().numpy(), "labels": labels}


def _volume(case: Labelled, spec: CtnSpec, teacher: Teacher | None) -> dict[str, Array]:
    hu, grid = on_model_grid(case.scan, spec)

    def moved(mask: Array) -> Array:
        return resample(mask, case.scan.geometry, grid, nearest=True, outside=0)

    drawn = None if case.marks is None else moved(case.marks) == DRAWN
    is_partial = not case.is_approved or len(case.covers) < len(CT_CLASSES)
    parent = moved(teacher(case.scan)) if teacher and is_partial else None
    mask = moved(case.mask)
    codes = ct_codes(mask, case.covers, grid, whole_aorta=case.is_approved, drawn=drawn, parent=parent)
    taught = [value for value, name in CT_CLASSES.items() if name in case.covers]
    return {
        "image": hu.clip(-2000, 4000).astype(np.int16),
        "labels": codes,
        "centres": centres_of(mask, taught),
    }


def centres_of(mask: Array, values: list[int]) -> Array:
    """Voxels around which to cut patches, as many for each of the `values` that occurs."""
    found = [np.argwhere(mask[::2, ::2, ::2] == value) * 2 for value in values]
    picks = [points[np.linspace(0, len(points) - 1, _CENTRES).astype(int)] for points in found if len(points)]
    return np.concatenate(picks) if picks else np.array([mask.shape]) // 2
