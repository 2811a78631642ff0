"""What the readers of volume and picture files return, before it is taken as a scan or as a mask."""

from dataclasses import dataclass

import numpy as np

from napari_vesselseg.scan import Array, Geometry, Kind


@dataclass(frozen=True)
class Raster:
    values: Array
    kind: Kind | None
    """None for a stack that could be a cine or a volume."""
    geometry: Geometry
    """Of all the axes of `values` but colour, except that a cine's leaves out time."""
    channels: bool = False
    """Whether the last axis holds grey and alpha, RGB or RGBA."""
    frames_per_second: float | None = None

    def as_kind(self, kind: Kind) -> Raster:
        """This stack as a cine or as a volume."""
        if kind == self.kind or self.kind == "frame" or kind == "frame":
            return self
        grid = self.geometry
        if kind == "cine":
            known = grid.spacing_mm is not None and grid.spacing_mm[-2:] != (1, 1)
            plane = grid.shape[-2:]
            grid = (
                Geometry(plane, grid.spacing_mm[-2:], grid.calibration)
                if grid.spacing_mm and known
                else Geometry(plane)
            )
        elif grid.ndim == 2:
            grid = Geometry(self.values.shape[:3])
        return Raster(self.values, kind, grid, self.channels, self.frames_per_second)

    def split_alpha(self) -> tuple[Array, Array | None]:
        """The colours, with a last axis of 1 or 3, and the alpha channel if there is one."""
        if not self.channels:
            return self.values[..., None], None
        if self.values.shape[-1] in (2, 4):
            return self.values[..., :-1], self.values[..., -1]
        return self.values, None


def is_grey(colours: Array) -> bool:
    return all(np.array_equal(colours[..., 0], colours[..., c]) for c in range(1, colours.shape[-1]))


def to_grey(colours: Array) -> Array:
    """Luma, in the same dtype. Grey that was saved as RGB keeps its values exactly."""
    if is_grey(colours):
        return np.ascontiguousarray(colours[..., 0])
    luma: Array = colours @ np.array([0.299, 0.587, 0.114], np.float32)
    return (luma if colours.dtype.kind == "f" else luma.round()).astype(colours.dtype)
