"""Patches of real CT."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from scipy.spatial.transform import Rotation

from napari_vesselseg.models.card import CtnSpec
from napari_vesselseg.models.preprocessing import prepare_hu
from napari_vesselseg.scan import Array, Geometry
from napari_vesselseg.scan.geometry import AXIAL
from napari_vesselseg.scan.grids import inner_box, resample
from napari_vesselseg.scan.labels import CT_CLASSES
from vesselseg_training.data.cache import Cache, Item
from vesselseg_training.data.coverage import CLASS_BITS
from vesselseg_training.patches.patch import Patch
from vesselseg_training.recipe import Augment

_ANYWHERE = 0.3  # the share of patches that are not near a label


def posed_grid(
    centre: Array, side: int, step: float, augment: Augment, random: np.random.Generator
) -> Geometry:
    """A turned and stretched cube of voxels, `step` apart, around `centre`, which is in array order."""
    turn = Rotation.from_rotvec(random.uniform(-1, 1, 3) * augment.rotation_deg, degrees=True)
    zooms = np.log(augment.zoom)
    spacing = step / np.exp(0.7 * random.uniform(*zooms) + 0.3 * random.uniform(zooms[0], zooms[1], 3))
    axes = turn.apply(np.array(AXIAL))
    origin = centre[::-1] - (side - 1) / 2 * spacing @ axes
    return Geometry.placed((side,) * 3, spacing, origin, axes, "patch")


def as_patch(hu: Array, codes: Array, spec: CtnSpec) -> Patch:
    truth = np.stack([codes & CLASS_BITS == value for value in CT_CLASSES])
    known = np.stack([codes & (value << 2) == 0 for value in CT_CLASSES])
    image = prepare_hu(torch.from_numpy(hu.astype(np.float32)), spec)[None]
    return Patch(image, torch.from_numpy(truth), torch.from_numpy(known), torch.zeros(0))


@dataclass(frozen=True)
class Volumes:
    cache: Cache
    items: Sequence[Item]
    spec: CtnSpec
    augment: Augment

    def __len__(self) -> int:
        return len(self.items)

    def cut(self, index: int, side: int | None, random: np.random.Generator) -> Patch:
        hu, codes, centres = (
            self.cache.read(self.items[index].key, part) for part in ("image", "labels", "centres")
        )
        whole, shape = Geometry(hu.shape, (1, 1, 1), origin_mm=(0, 0, 0)), np.array(hu.shape)
        side = side or len(hu)
        if random.random() < _ANYWHERE:
            centre = random.uniform(0, shape)
        else:
            centre = centres[random.integers(len(centres))] + random.normal(0, side / 5, 3)
        margin = np.minimum(0.4 * side, shape / 2) if side < max(shape) else shape / 2
        corner = np.round(centre.clip(margin, shape - margin) - side / 2)
        grid = posed_grid(corner + (side - 1) / 2, side, 1, self.augment, random)
        box = inner_box(grid, whole)
        image = resample(hu[box].astype(np.float32), whole.crop(box), grid, outside=None)
        labels = resample(np.array(codes[box]), whole.crop(box), grid, nearest=True, outside=None)
        return as_patch(self._degraded(image, random), labels, self.spec)

    def _degraded(self, hu: Array, random: np.random.Generator) -> Array:
        rescaled, blurred, noisy, floored = random.random(4) < self.augment.quality
        lowest = hu.min()
        if rescaled:
            hu = hu + (hu - 60).clip(0) * random.uniform(-0.3, 0.25)
        if blurred:
            hu = ndimage.gaussian_filter(hu, random.uniform(0.3, 1.1), truncate=2)
        if noisy:
            hu = hu + random.standard_normal(hu.shape, np.float32) * random.uniform(0, 35)
        return hu.clip(0 if floored else lowest)
