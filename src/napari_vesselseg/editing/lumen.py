"""Reading a vessel's centre and width from the image, along a rough path."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from napari_vesselseg.editing.edit import Subject
from napari_vesselseg.editing.path import brightness
from napari_vesselseg.scan import Array
from napari_vesselseg.scan.tubes import resampled, smoothed

_REACH, _STEP = 16, 0.5  # of the rays, in the subject's scale
_EDGE = {2: 0.45, 3: 0.5}  # the share of the contrast at the wall; a projected cylinder fades before it
_RAYS_IN_3D = 12


@dataclass(frozen=True, eq=False)
class Lumen:
    centres: Array
    radii: Array
    supported: Array
    """Where the image shows contrast along the path."""


def read_lumen(subject: Subject, path: Array) -> Lumen:
    box = subject.box_around(path, 2 * _REACH * subject.scale)
    corner, scale = [side.start for side in box] * subject.spacing, subject.scale
    signal = brightness(subject.pixels[box])
    distances = np.arange(0, _REACH, _STEP) * scale

    def sample(points: Array) -> Array:
        indices = np.moveaxis((points - corner) / subject.spacing, -1, 0)
        values: Array = ndimage.map_coordinates(signal, indices, order=1, mode="nearest")
        return values

    def even(points: Array, sigma: float) -> Array:
        return smoothed(resampled(np.column_stack([points, 0 * points[:, 0]]), scale)[:, :-1], sigma)

    centres = even(path, 3)
    for _ in range(2):
        rays = _rays(centres)
        edges, contrast = _edges(
            sample(centres[:, None, None] + rays[:, :, None] * distances[:, None]), scale
        )
        shifts = np.einsum("nr,nrd->nd", edges, rays) / rays.shape[1] * (len(corner) - 1)
        trust = np.clip(contrast / max(np.percentile(contrast, 80), 1e-9), 0, 1)[:, None] ** 2
        centres = even(centres + smoothed(shifts * trust, 2.5, keep_ends=False), 1.5)
    profiles = sample(centres[:, None, None] + _rays(centres)[:, :, None] * distances[:, None])
    edges, contrast = _edges(profiles, scale)
    radii = _narrowed_by_density(edges.mean(1), contrast, len(corner))
    return Lumen(centres, radii, _supported(profiles, contrast))


def _rays(centres: Array) -> Array:
    """Unit vectors across the path: (points, rays, axes)."""
    tangents = np.gradient(smoothed(centres, 2), axis=0)
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True) + 1e-12
    if centres.shape[1] == 2:
        across = tangents[:, ::-1] * (1, -1)
        return np.stack([across, -across], 1)
    first = np.cross(tangents, np.eye(3)[np.abs(tangents).max(0).argmin()] + 0.01)
    first /= np.linalg.norm(first, axis=1, keepdims=True) + 1e-12
    angles = np.arange(_RAYS_IN_3D)[:, None] * 2 * np.pi / _RAYS_IN_3D
    rays: Array = first[:, None] * np.cos(angles) + np.cross(tangents, first)[:, None] * np.sin(angles)
    return rays


def _edges(profiles: Array, scale: float) -> tuple[Array, Array]:
    """How far along each ray the wall is, and the contrast at each point."""
    sharp_peaks = ndimage.gaussian_filter1d(profiles[..., :3].mean((1, 2)), 0.8, mode="nearest")
    profiles = ndimage.gaussian_filter(profiles, (1.5, 0, 0.7), mode="nearest")
    peaks = profiles[..., :3].mean(1).max(1)[:, None]
    # The background is where the ray stops falling steeply, not its lowest point, which may be lung.
    falling = np.minimum.accumulate(ndimage.gaussian_filter(profiles, (2, 0, 1.5), mode="nearest"), -1)
    steps = np.arange(profiles.shape[-1])
    knees = (falling + (peaks - falling[..., -1])[..., None] * 0.7 * steps / len(steps)).argmin(-1)
    floors = np.take_along_axis(falling, np.minimum(knees + 2, steps[-1])[..., None], -1)[..., 0]
    depths = np.maximum(peaks - floors, 1e-9)
    shares = np.minimum.accumulate(
        (profiles - floors[..., None]) / depths[..., None] + 9 * (steps == 0), -1
    ).clip(max=1)
    level = _EDGE[2 if profiles.shape[1] == 2 else 3]
    crossed = (shares[..., :-1] - level) / np.maximum(shares[..., :-1] - shares[..., 1:], 1e-9)
    edges = crossed.clip(0, 1).sum(-1) * _STEP * scale

    # A side branch, a crossing or a chamber throws a ray off for a while; the other rays still hold.
    usual = ndimage.median_filter(edges, (31, 1), mode="reflect")
    edges = np.minimum(edges, 1.2 * usual + 0.5 * scale)
    if edges.shape[1] > 2:
        edges = np.minimum(edges, 1.3 * np.median(edges, 1, keepdims=True))
    return ndimage.median_filter(edges, (5, 1), mode="nearest"), np.maximum(
        sharp_peaks - np.median(floors, 1), 1e-9
    )


def _narrowed_by_density(radii: Array, contrast: Array, ndim: int) -> Array:
    """Blur hides a tight narrowing's edges, but its contrast still falls with its width, or area in CT."""
    nearby = min(61, 2 * len(radii) - 1)
    usual_radius = ndimage.percentile_filter(radii, 65, nearby, mode="reflect")
    share = contrast / ndimage.percentile_filter(contrast, 65, nearby, mode="reflect")
    # On X-ray the power would be 1, but blur takes its own share of a thin line's contrast.
    by_density = usual_radius * share**0.92 if ndim == 2 else radii * np.sqrt(share)
    weight = np.clip((0.75 - share) / 0.25, 0, 1)
    narrowed: Array = radii + weight * np.minimum(by_density - radii, 0)
    return narrowed


def _supported(profiles: Array, contrast: Array) -> Array:
    """Where the middle stands out from the sides by more than noise does, and than a trace of the rest."""
    along = ndimage.gaussian_filter1d(profiles.mean(1), 2.5, axis=0, mode="nearest")
    inner = along[:, :3].mean(1)
    excess = np.max([inner - along[:, start : start + 6].mean(1) for start in (6, 14, 24)], 0)
    outer = ndimage.gaussian_filter1d(profiles[..., 12:], 2.5, axis=0, mode="nearest")
    bends = outer[..., 5:-5] - (outer[..., :-10] + outer[..., 10:]) / 2
    noise = 1.48 * np.median(np.abs(bends))
    least = max(2.8 * noise, 0.1 * np.percentile(contrast, 90), 1e-6)
    supported: Array = ndimage.median_filter(excess > least, 5, mode="nearest")
    return supported
