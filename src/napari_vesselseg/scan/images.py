"""A scan, and a mask on its grid."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from napari_vesselseg.scan.geometry import Array, Geometry

Kind = Literal["frame", "cine", "volume"]


def _check_shape(array: Array, kind: Kind, geometry: Geometry) -> None:
    spatial = array.shape[1:] if kind == "cine" else array.shape
    if spatial != geometry.shape or len(spatial) != (3 if kind == "volume" else 2):
        raise ValueError(f"an array of shape {array.shape} is not a {kind} on a grid of {geometry.shape}")


@dataclass(frozen=True, eq=False)
class Scan:
    """A frame (row, column), a cine (frame, row, column) or a volume in its file's axis order."""

    pixels: Array = field(repr=False)
    kind: Kind
    geometry: Geometry
    name: str = "scan"
    sources: tuple[Path, ...] = field(default=(), repr=False)
    """The files it was read from, which are never written to."""
    exposed: Array | None = field(default=None, repr=False)
    """The pixels of a frame that no shutter hides; None when all are."""
    frames_per_second: float | None = None
    angles_deg: tuple[float, float] | None = None
    """The C-arm's angles: LAO and cranial are positive."""
    resampled: bool = False
    """True when the source has no regular grid, so that this one was made on loading."""
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _check_shape(self.pixels, self.kind, self.geometry)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape

    @property
    def spacing_mm(self) -> tuple[float, ...] | None:
        return self.geometry.spacing_mm

    def frame(self, index: int) -> Scan:
        """One frame of a cine; anything else whole."""
        return replace(self, pixels=self.pixels[index], kind="frame") if self.kind == "cine" else self

    @property
    def origin(self) -> str:
        """What to call the scan in a message: its file, its series' folder, or its name."""
        if not self.sources:
            return self.name
        return str(self.sources[0] if len(self.sources) == 1 else self.sources[0].parent)

    @property
    def projection(self) -> str | None:
        """The view as a cath lab names it, such as "RAO 30, CRA 20"."""
        if self.angles_deg is None:
            return None
        side, tilt = (round(angle) for angle in self.angles_deg)
        across = f"{'LAO' if side > 0 else 'RAO'} {abs(side)}" if side else "AP"
        return f"{across}, {'CAU' if tilt < 0 else 'CRA'} {abs(tilt)}"


@dataclass(frozen=True, eq=False)
class Segmentation:
    """A uint8 mask, with the values of `scan.labels`."""

    mask: Array = field(repr=False)
    kind: Kind
    geometry: Geometry
    classes: dict[int, str] = field(default_factory=dict)
    """What each value means, where that is known."""
    probability: Array | None = field(default=None, repr=False)
    """The model's probability of any vessel, as float16."""
    name: str = "mask"
    model: str | None = None
    device: str | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _check_shape(self.mask, self.kind, self.geometry)

    def frame(self, index: int) -> Segmentation:
        """One frame of a cine; anything else whole."""
        if self.kind != "cine":
            return self
        probability = None if self.probability is None else self.probability[index]
        return replace(self, mask=self.mask[index], kind="frame", probability=probability)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.mask, dtype=dtype, copy=copy)
