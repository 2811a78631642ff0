"""Where the samples of an array lie."""

from dataclasses import dataclass, replace
from itertools import permutations, product
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

# Array axes that run head-wards, backwards and to the patient's left, as LPS vectors.
AXIAL = ((0.0, 0.0, 1.0), (0.0, 1.0, 0.0), (1.0, 0.0, 0.0))


def floats(values: ArrayLike) -> tuple[float, ...]:
    return tuple(float(value) for value in np.asarray(values))


def length_in_words(length: float, unit: str) -> str:
    return f"{length:.1f} mm" if unit == "mm" else f"{length:.0f} px"


@dataclass(frozen=True)
class Geometry:
    """The spatial axes of an array, in array order. A cine's time axis is not one of them."""

    shape: tuple[int, ...]
    spacing_mm: tuple[float, ...] | None = None
    """At the patient; None when the file cannot give that."""
    calibration: str = "not calibrated"
    """Where the spacing came from."""
    origin_mm: tuple[float, ...] | None = None
    """The first voxel's centre in LPS; None when the file does not place it."""
    axes: tuple[tuple[float, ...], ...] = AXIAL
    """For a volume, the LPS unit vector along each array axis."""

    @classmethod
    def placed(
        cls, shape: tuple[int, ...], spacing_mm: ArrayLike, origin_mm: ArrayLike, axes: ArrayLike, source: str
    ) -> Self:
        """A volume whose position in the patient is known."""
        return cls(shape, floats(spacing_mm), source, floats(origin_mm), tuple(map(floats, np.asarray(axes))))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def unit(self) -> str:
        return "px" if self.spacing_mm is None else "mm"

    @property
    def spacing(self) -> Array:
        """The step along each axis, in `unit`."""
        return np.array(self.spacing_mm or (1.0,) * self.ndim)

    @property
    def voxel_to_world(self) -> Array:
        """For a volume, the 4 x 4 matrix from an array index to LPS millimetres."""
        matrix = np.eye(4)
        matrix[:3, :3] = np.transpose(self.axes) * self.spacing
        matrix[:3, 3] = self.origin_mm or 0
        return matrix

    def to_world(self, indices: ArrayLike) -> Array:
        matrix = self.voxel_to_world
        world: Array = np.asarray(indices) @ matrix[:3, :3].T + matrix[:3, 3]
        return world

    def to_index(self, world_mm: ArrayLike) -> Array:
        matrix = np.linalg.inv(self.voxel_to_world)
        indices: Array = np.asarray(world_mm) @ matrix[:3, :3].T + matrix[:3, 3]
        return indices

    def corners_mm(self) -> Array:
        """The eight outer corners of a volume."""
        return self.to_world(list(product(*((-0.5, size - 0.5) for size in self.shape))))

    def crop(self, box: tuple[slice, ...]) -> Self:
        """The geometry of `volume[box]`, for slices with a start and a stop."""
        origin = floats(self.to_world([side.start for side in box]))
        return replace(self, shape=tuple(side.stop - side.start for side in box), origin_mm=origin)

    def upright(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The transposition, and the flips after it, that bring a volume closest to axial LPS order."""
        cosines = np.array(self.axes) @ np.transpose(AXIAL)
        order = max(permutations(range(3)), key=lambda order: np.abs(cosines[order, range(3)]).sum())
        return order, tuple(axis for axis in range(3) if cosines[order[axis], axis] < 0)
