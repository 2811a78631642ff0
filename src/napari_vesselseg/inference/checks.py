"""Saying in words why a scan cannot be served, or why a result is empty."""

import numpy as np
from scipy import ndimage

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.scan import Array, Scan
from napari_vesselseg.scan.labels import AORTA, CORONARY

_LEAST_SIDE_PX = 32
_COARSE_MM = 1.0
_LONGEST_MM = 2500
_ENHANCED_HU = 120  # blood without contrast is about 45, and enhanced muscle under 110
_HEART_ML = 300
_SURE, _LEAST_SURE_SHARE = 0.95, 0.004  # filled frames have over 1% of sure pixels


def check_scan(scan: Scan) -> list[str]:
    """Refuse a scan that no model can serve, and return what to bear in mind about one that is served."""
    if scan.kind != "volume":
        if min(scan.geometry.shape) < _LEAST_SIDE_PX:
            raise VesselsegError(
                scan.origin, f"it is under {_LEAST_SIDE_PX} pixels a side", "open the full picture"
            )
        return []
    if scan.spacing_mm is None:
        raise VesselsegError(scan.origin, "its voxel size is unknown", "open it as DICOM, NIfTI or NRRD")
    if (longest := max(scan.geometry.spacing * scan.shape)) > _LONGEST_MM:
        cause = f"its header makes it {longest:.0f} mm long"
        raise VesselsegError(scan.origin, cause, "correct its voxel size, or open it with --kind cine")
    steps = np.maximum(np.rint(1.5 / scan.geometry.spacing), 1).astype(int)
    coarse = scan.pixels[:: steps[0], :: steps[1], :: steps[2]].astype(np.float32)
    if not _is_hounsfield(scan.pixels, coarse):
        cause = f"its values, {coarse.min():.4g} to {coarse.max():.4g}, are not Hounsfield units"
        raise VesselsegError(scan.origin, cause, "open the original CT, not a windowed or rescaled copy")
    if not _has_contrast(coarse, scan.geometry.spacing * steps):
        raise _no_contrast(scan)
    if (widest := max(scan.spacing_mm)) > _COARSE_MM * 1.001:
        return [f"Its voxels of {widest:.3g} mm are coarser than 1 mm, so its coronaries are unreliable."]
    return []


def _no_contrast(scan: Scan) -> VesselsegError:
    return VesselsegError(
        scan.origin, "it shows no contrast in the heart or aorta", "open the CT angiography series"
    )


def _is_hounsfield(pixels: Array, coarse: Array) -> bool:
    windowed = pixels.dtype.itemsize == 1 or (coarse.min() > -50 and coarse.max() <= 255)
    offset = coarse.min() >= 0 and (coarse > 850).mean() > 0.2  # stored values, with water near 1000
    return not (windowed or offset)


def _has_contrast(hu: Array, spacing_mm: Array) -> bool:
    """Whether there is a millilitre of bright, even blood pool, which bone is too thin or uneven to mimic."""
    voxel_ml = spacing_mm.prod() / 1000
    if hu.size * voxel_ml < _HEART_ML:  # a crop may hold vessels and no pool
        return bool(hu.max() > _ENHANCED_HU)
    smooth = ndimage.uniform_filter(hu, np.maximum(np.rint(4.5 / spacing_mm), 1).astype(int))
    box = np.maximum(np.rint(9 / spacing_mm), 1).astype(int)
    low, high = ndimage.minimum_filter(smooth, box), ndimage.maximum_filter(smooth, box)
    return bool(np.count_nonzero((low > _ENHANCED_HU) & (high < 1.5 * low)) * voxel_ml >= 1)


def explain_result(scan: Scan, mask: Array, probability: Array) -> list[str]:
    if scan.kind != "volume":
        frames = probability.reshape(-1, *scan.geometry.shape)[:, ::2, ::2]
        if any((frame > _SURE).mean() > _LEAST_SURE_SHARE for frame in frames):
            return []
        amount = "Hardly any vessel was found for sure" if mask.any() else "No vessel was found"
        return [f"{amount}: the picture may have no contrast, or not be a coronary angiogram."]
    sparse = (slice(None, None, 3),) * 3
    aorta_hu = scan.pixels[sparse][mask[sparse] == AORTA]
    if aorta_hu.size and np.median(aorta_hu) < _ENHANCED_HU:
        raise _no_contrast(scan)
    found = {"aorta": bool(aorta_hu.size), "coronary artery": mask.max() == CORONARY}
    if missing := " or ".join(name for name, present in found.items() if not present):
        return [f"No {missing} was found: the scan may not cover the heart, or its contrast may be weak."]
    return []
