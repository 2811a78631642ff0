"""What every tool works on, and what it returns."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from napari_vesselseg.analysis.vessels import Vessels
from napari_vesselseg.analysis.voxels import Voxels, nearest
from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.scan import Array, Geometry, Scan
from napari_vesselseg.scan.labels import VESSEL, value_of
from napari_vesselseg.scan.tubes import half_chords, resampled


@dataclass(frozen=True, eq=False)
class Edit:
    """The voxels that a tool decides on, whether or not their values change."""

    indices: Array
    values: Array
    drawn: Array | None = None
    """Which of them no contrast supports."""
    warning: str = ""

    @classmethod
    def setting(cls, voxels: Voxels, value: int) -> Edit:
        return cls(voxels.indices, np.full(len(voxels), value, np.uint8))

    @property
    def at(self) -> tuple[Array, ...]:
        return tuple(self.indices.T)


@dataclass(frozen=True, eq=False)
class Subject:
    """One frame or one volume. Tools never write to its arrays."""

    pixels: Array
    mask: Array
    geometry: Geometry
    classes: dict[int, str] = field(default_factory=dict)
    probability: Array | None = None

    @classmethod
    def of(
        cls, scan: Scan, mask: Array, classes: dict[int, str], probability: Array | None, frame: int
    ) -> Subject:
        part = frame if scan.kind == "cine" else ...
        return cls(
            scan.pixels[part],
            mask[part],
            scan.geometry,
            classes,
            None if probability is None else probability[part],
        )

    @property
    def spacing(self) -> Array:
        return self.geometry.spacing

    @property
    def scale(self) -> float:
        """The length that the tools' sizes count in: a pixel of a 512 px frame, or 0.3 mm of a CT."""
        if self.geometry.ndim == 3:
            return 0.3 if self.geometry.spacing_mm else 1.0
        return float(self.spacing.mean() * max(1, max(self.geometry.shape) / 512))

    def vessels(self) -> Vessels:
        return Vessels(self.mask, self.geometry, self.classes)

    def point(self, index: ArrayLike) -> Array:
        """A click, as an array index, in the grid's unit."""
        index = np.asarray(index, float)
        shape = self.geometry.shape
        if index.shape != (len(shape),) or not ((index >= -0.5) & (index <= np.subtract(shape, 0.5))).all():
            raise VesselsegError(
                f"The point {index.tolist()}", f"it is not within {shape}", "choose one on the image"
            )
        point: Array = index * self.spacing
        return point

    def box_around(self, points: Array, margin: ArrayLike) -> tuple[slice, ...]:
        low = np.clip(np.floor((points.min(0) - margin) / self.spacing), 0, self.mask.shape).astype(int)
        high = np.clip(np.ceil((points.max(0) + margin) / self.spacing) + 1, low, self.mask.shape).astype(int)
        return tuple(map(slice, low.tolist(), high.tolist(), strict=True))

    def voxels_of(self, part: Array, box: tuple[slice, ...]) -> Voxels:
        """The true voxels of `part`, an array that covers `box`."""
        return Voxels(np.argwhere(part) + [side.start for side in box], self.mask.shape, self.spacing)

    def inside(self, tube: Array) -> Voxels:
        """The voxels of a tube, which is widened as far as it takes to be unbroken."""
        radii = np.maximum(tube[:, -1:], 1e-3)
        box = self.box_around(tube[:, :-1], radii.max() + self.spacing)
        local = tube[:, :-1] - [side.start for side in box] * self.spacing
        shape = self.mask[box].shape
        filled = half_chords(shape, self.spacing, [np.hstack([local, radii])]) > 0
        axis = np.rint(
            resampled(np.hstack([local, radii]), self.spacing.min() / 2)[:, :-1] / self.spacing
        ).astype(int)
        filled[tuple(axis[((axis >= 0) & (axis < shape)).all(1)].T)] = True
        return self.voxels_of(filled, box)

    def values_for(self, new: Voxels) -> Array:
        """What `new` voxels are set to: their own value, or else that of the nearest artery."""
        existing = self.mask[new.at]
        if coronary := value_of("coronary", self.classes):
            return np.asarray(np.where(existing, existing, coronary), np.uint8)
        old = Voxels.of(self.mask, self.spacing)
        if not len(old):
            return np.full(len(new), VESSEL, np.uint8)
        values: Array = self.mask[old.at]
        rows = np.zeros(len(new), int) if values.min() == values.max() else nearest(old.points, new.points)[1]
        return np.where(existing, existing, values[rows])
