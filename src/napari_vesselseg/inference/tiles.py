"""Cutting a volume into overlapping tiles that fit in memory."""

import math
from dataclasses import dataclass
from itertools import pairwise, product

STEP = 32
"""Tiles start and end on multiples of the network's coarsest stride."""
OVERLAP = 64

Box = tuple[slice, ...]


@dataclass(frozen=True)
class Tile:
    seen: Box
    """What the network is shown."""
    kept: Box
    """The part whose result is used. The kept parts of all tiles cover the volume once."""

    @property
    def kept_within(self) -> Box:
        return tuple(
            slice(k.start - s.start, k.stop - s.start) for k, s in zip(self.kept, self.seen, strict=True)
        )


def padded_shape(shape: tuple[int, ...], least: int) -> tuple[int, ...]:
    return tuple(max(least, math.ceil(side / STEP) * STEP) for side in shape)


def plan_tiles(shape: tuple[int, ...], least: int, most_voxels: int) -> list[Tile]:
    """The tiling of a padded shape that takes the least work."""
    sizes = product(*(range(least, side + 1, STEP) for side in shape))
    fitting = [size for size in sizes if math.prod(size) <= max(most_voxels, least**3)]

    def work(size: tuple[int, ...]) -> int:
        return math.prod(
            length * len(_starts(side, length)) for side, length in zip(shape, size, strict=True)
        )

    best = min(fitting, key=work)
    along = [_cut(side, length) for side, length in zip(shape, best, strict=True)]
    return [Tile(*zip(*parts, strict=True)) for parts in product(*along)]


def _starts(side: int, length: int) -> list[int]:
    return [*range(0, side - length, max(length - OVERLAP, STEP)), side - length]


def _cut(side: int, length: int) -> list[tuple[slice, slice]]:
    starts = _starts(side, length)
    seams = [0, *((a + length + b) // 2 for a, b in pairwise(starts)), side]
    return [
        (slice(start, start + length), slice(*seam))
        for start, seam in zip(starts, pairwise(seams), strict=True)
    ]
