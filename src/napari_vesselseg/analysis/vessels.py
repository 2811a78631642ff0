"""One frame's or one volume's mask, with what is derived from it worked out once."""

from functools import cached_property

import numpy as np

from napari_vesselseg.analysis.centreline import Centreline, find_centreline
from napari_vesselseg.analysis.voxels import Voxels
from napari_vesselseg.scan import Array, Geometry, Segmentation
from napari_vesselseg.scan.labels import value_of


class Vessels:
    """A snapshot: later changes to `mask` do not reach it."""

    def __init__(self, mask: Array, geometry: Geometry, classes: dict[int, str]) -> None:
        self.geometry = geometry
        self.all = Voxels.of(mask, geometry.spacing)
        self.values = mask[self.all.at]
        self.is_aorta: Array = self.values == (value_of("aorta", classes) or 0)

    @classmethod
    def of(cls, segmentation: Segmentation, frame: int = 0) -> Vessels:
        return cls(segmentation.frame(frame).mask, segmentation.geometry, segmentation.classes)

    @cached_property
    def aorta(self) -> Voxels:
        return self.all[self.is_aorta]

    @cached_property
    def arteries(self) -> Voxels:
        """Everything but the aorta, which has no centreline."""
        return self.all[~self.is_aorta] if self.is_aorta.any() else self.all

    @cached_property
    def centreline(self) -> Centreline:
        return find_centreline(self.arteries, self.aorta)

    def indices_of(self, points: Array) -> Array:
        """The voxel nearest each point."""
        indices: Array = np.rint(points / self.geometry.spacing).astype(int)
        return indices.clip(0, np.subtract(self.geometry.shape, 1))

    @property
    def voxel(self) -> float:
        """The typical step of the grid, in its unit."""
        return float(np.mean(self.geometry.spacing))


def centreline(segmentation: Segmentation, *, frame: int = 0, spur: float | None = None) -> Centreline:
    """The graph of a mask, or of one frame of a cine.

    A branch must reach `spur` past its parent's wall, in the mask's unit; the default is three voxels.
    """
    vessels = Vessels.of(segmentation, frame)
    return find_centreline(vessels.arteries, vessels.aorta, spur)
