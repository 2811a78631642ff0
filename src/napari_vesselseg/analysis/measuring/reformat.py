"""A CT along a vessel: straightened, and in cross-section."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from napari_vesselseg.analysis.measuring.profile import Profile
from napari_vesselseg.scan import Array
from napari_vesselseg.scan.tubes import distance_along, smoothed

_HALF_WIDTH_MM, _HALF_WIDTH_VOXELS = 7, 18
_SAMPLES = 81


@dataclass(frozen=True, eq=False)
class Reformat:
    """Its positions are array indices, with the index's axis first."""

    spacing: Array
    centres: Array
    """Evenly spaced from one end of the profile to the other."""
    normals: Array
    """Two for each centre. They do not twist along the vessel."""
    offsets: Array

    @classmethod
    def along(cls, profile: Profile) -> Reformat:
        grid, count = profile.measurement.geometry, max(len(profile.points), 2)
        at = np.linspace(0, profile.along[-1], count)
        centres = np.column_stack([np.interp(at, profile.along, column) for column in profile.points.T])
        tangents = np.gradient(smoothed(centres, 6), axis=0)
        tangents /= np.linalg.norm(tangents, axis=1, keepdims=True) + 1e-12
        turns = Rotation.from_rotvec(np.cross(tangents[:-1], tangents[1:])).as_matrix()
        first = [np.cross(tangents[0], np.eye(3)[np.abs(tangents[0]).argmin()])]
        for turn in turns:
            first.append(turn @ first[-1])
        second = np.cross(tangents, first)
        normals = np.stack([np.cross(second, tangents), second], 1)
        normals /= np.linalg.norm(normals, axis=2, keepdims=True) + 1e-12
        half = _HALF_WIDTH_MM if grid.spacing_mm else _HALF_WIDTH_VOXELS
        return cls(grid.spacing, centres, normals, np.linspace(-half, half, _SAMPLES))

    def _turned(self, angle_deg: float) -> Array:
        cosine, sine = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
        normals: Array = np.array([[cosine, sine], [-sine, cosine]]) @ self.normals
        return normals

    def straightened(self, angle_deg: float) -> Array:
        """Rows run across the vessel, and columns along it."""
        points = self.centres + self.offsets[:, None, None] * self._turned(angle_deg)[:, 0]
        return self._indices(points)

    def cross_section(self, distance: float, angle_deg: float) -> Array:
        """Its middle column is the straightened view's column at that distance."""
        row = np.abs(distance_along(self.centres) - distance).argmin()
        down, right = self._turned(angle_deg)[row]
        points = self.centres[row] + self.offsets[:, None, None] * down + self.offsets[:, None] * right
        return self._indices(points)

    def _indices(self, points: Array) -> Array:
        indices: Array = np.moveaxis(points / self.spacing, -1, 0)
        return indices


def picture(pixels: Array, mask: Array, positions: Array, window: tuple[float, float]) -> Array:
    """RGB bytes of the scan at `positions`, with the mask's outline."""
    values = ndimage.map_coordinates(pixels, positions, np.float32, 1, cval=window[0])
    grey = np.interp(values, window, (0, 255)).astype(np.uint8)
    return outlined(grey, _inside(mask, positions))


def outlined(grey: Array, inside: Array) -> Array:
    rgb = np.repeat(grey[..., None], 3, -1)
    rgb[inside & ~ndimage.binary_erosion(inside, border_value=1)] = (0, 224, 176)
    return rgb


def _inside(mask: Array, positions: Array) -> Array:
    """Interpolated whatever the mask's values, and without a copy of the whole of it."""
    below, weight = np.floor(positions).astype(int), np.zeros(positions.shape[1:])
    last = np.reshape(mask.shape, (3, 1, 1)) - 1
    for corner in np.indices((2, 2, 2)).reshape(3, -1).T:
        index = below + corner[:, None, None]
        is_marked = (mask[tuple(index.clip(0, last))] > 0) & (index == index.clip(0, last)).all(0)
        weight += is_marked * (1 - np.abs(positions - index)).prod(0)
    return weight > 0.5
