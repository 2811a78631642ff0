"""Patches of X-ray frames: moved, turned and bent together with their labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from napari_vesselseg.models.card import BavtSpec
from napari_vesselseg.models.preprocessing import prepare_frames
from napari_vesselseg.scan import Array
from napari_vesselseg.scan.labels import SEGMENT_CLASSES
from vesselseg_training.data.cache import Cache, Item
from vesselseg_training.data.coverage import UNKNOWN
from vesselseg_training.patches.looks import background_of, degrade, field, overlay, wash_out
from vesselseg_training.patches.patch import NO_NAME, Patch
from vesselseg_training.recipe import Augment

_UPRIGHT_DEG = 25
_ANYWHERE = 0.15  # the share of patches that are not centred on the vessels


@dataclass(frozen=True)
class Frames:
    cache: Cache
    items: Sequence[Item]
    spec: BavtSpec
    augment: Augment

    def __len__(self) -> int:
        return len(self.items)

    def cut(self, index: int, side: int | None, random: np.random.Generator) -> Patch:
        item, augment = self.items[index], self.augment
        image, labels = (
            torch.from_numpy(self.cache.read(item.key, part).astype(np.float32))[None, None]
            for part in ("image", "labels")
        )
        grid, is_upright = self._grid(random)
        fading = None
        if random.random() < augment.narrowed:
            grid, fading = _narrowed(grid, labels[0, 0].numpy() > 0, random)
        image = _sampled(
            (image - image.min()) / (image.max() - image.min()).clamp(min=1e-6), grid, "bilinear"
        )
        if fading is not None:
            image = image.lerp(background_of(image), fading)
        truth = _sampled((labels > 0).float(), grid, "bilinear")
        labels = _sampled(labels, grid, "nearest")
        if "tree" in item.covers and random.random() < augment.washed_out:
            image, truth = wash_out(image, truth, random), torch.zeros_like(truth)
        within = (grid[..., 0].abs() < 1) & (grid[..., 1].abs() < 1)
        image, shown = overlay(degrade(image, augment, random), within[None], augment, random)
        image, truth = prepare_frames(image, self.spec)[0], (truth * shown)[0]

        named = (labels <= len(SEGMENT_CLASSES)) & shown & (is_upright and "segments" in item.covers)
        names = torch.where(named, labels - 1, NO_NAME)[0, 0].long()
        covered = torch.tensor([target in item.covers for target in self.spec.vessel_outputs])
        known = (labels[0] != UNKNOWN) & covered[:, None, None]
        box = _box(truth[0], side, random)
        return Patch(
            image[:, *box], truth.half().expand_as(known)[:, *box], known[:, *box], names[box][2::4, 2::4]
        )

    def _grid(self, random: np.random.Generator) -> tuple[Tensor, bool]:
        """Where in the frame each pixel comes from, from -1 to 1, and whether segments can still be named."""
        augment, size = self.augment, self.spec.size_px
        degrees = random.uniform(-1, 1) * augment.rotation_deg
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        zoom = np.exp(random.uniform(*np.log(augment.zoom)))
        flips = np.where(random.random(2) < augment.flip, -1, 1)
        shift = random.uniform(-1, 1, 2) * max(augment.shift, 0.7 * (1 - 1 / zoom))
        matrix = np.column_stack([np.array([[cos, -sin], [sin, cos]]) * flips / zoom, shift])
        along = torch.linspace(1 / size - 1, 1 - 1 / size, size)
        grid = torch.stack([a * along + (b * along + c)[:, None] for a, b, c in matrix.tolist()])[None]
        if random.random() < augment.elastic:
            grid += 0.02 * torch.cat([field(random, 6, size) for _ in "xy"], 1)
        return grid.movedim(1, -1), bool(flips.min() > 0 and abs(degrees) <= _UPRIGHT_DEG)


def _narrowed(grid: Tensor, vessel: Array, random: np.random.Generator) -> tuple[Tensor, Tensor | None]:
    """The grid, drawn in across a vessel somewhere; and the share of its contrast that each pixel loses."""
    points = (np.argwhere(vessel[::2, ::2])[:, ::-1] * 4 + 1) / vessel.shape[::-1] - 1
    if len(points) < 2:
        return grid, None
    near = points[np.hypot(*(points - points[random.integers(len(points))]).T) < 0.07]
    centre = near.mean(0)
    spreads, ways = np.linalg.eigh((near - centre).T @ (near - centre) / len(near))
    across, along = (grid[..., 0] * x + grid[..., 1] * y - float(centre @ (x, y)) for x, y in ways.T.tolist())
    reach, length = 0.004 + 2 * float(abs(spreads[0])) ** 0.5, random.uniform(0.02, 0.07)
    bump = torch.exp(-((along / length) ** 2) - (across / (3 * reach)) ** 2)
    severity = random.uniform(0.3, 0.8)
    push = torch.tanh(across / (reach * (1 - severity))) * (severity * reach) * bump
    return grid + push[..., None] * grid.new_tensor(ways[:, 0]), bump * severity * random.uniform(0.3, 0.8)


def _sampled(array: Tensor, grid: Tensor, mode: str) -> Tensor:
    return grid_sample(array, grid, mode, "border", align_corners=False)


def _box(truth: Tensor, side: int | None, random: np.random.Generator) -> tuple[slice, ...]:
    size = len(truth)
    side = min(side or size, size)
    vessel = np.argwhere(truth[::4, ::4].numpy() > 0.5) * 4
    if len(vessel) and random.random() > _ANYWHERE:
        centre = (vessel.mean(0) + vessel[random.integers(len(vessel))]) / 2
        corner = centre - side / 2 + random.normal(0, size / 20, 2)
    else:
        corner = random.uniform(-side / 4, size - 3 * side / 4, 2)
    return tuple(slice(start, start + side) for start in corner.clip(0, size - side).astype(int))
