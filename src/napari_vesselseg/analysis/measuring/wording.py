"""Measurements in words, the same in the panel, the terminal and every export. None is a diagnosis."""

from typing import Any

from napari_vesselseg.scan import Geometry

RESEARCH_ONLY = "Research use only"
NONE_FOUND = "none found in the segmented vessels"
NOT_VALIDATED = "CT lesions are not validated on real scans: the shipped model learned from simulated ones"
TOO_MILD = "In a model's own mask, a tight narrowing is often tighter than its range"
_REMARKS = {
    "too_narrow": "lumen too few pixels wide to measure",
    "drawn": "partly drawn, with no contrast",
    "at_junction": "at a junction or crossing",
    "markers_moved": "markers placed by the reviewer",
}


def approval(approved: bool) -> str:
    return "Mask approved" if approved else "Mask not approved"


def caveats(geometry: Geometry, approved: bool) -> list[str]:
    doubts = [TOO_MILD] * (not approved) + [NOT_VALIDATED] * (geometry.ndim == 3)
    return [RESEARCH_ONLY, approval(approved), *doubts]


def calibration(geometry: Geometry) -> str:
    if geometry.spacing_mm is None:
        return "Lengths in px: not calibrated"
    steps = " x ".join(f"{step:.3g}" for step in geometry.spacing)
    return f"Lengths in mm, at {steps} mm ({geometry.calibration})"


def stenosis(lesion: dict[str, Any]) -> str:
    low, high = lesion["stenosis_range"]
    return f"{lesion['stenosis_percent']:.0f}% ({low:.0f}-{high:.0f})"


def remarks(lesion: dict[str, Any]) -> str:
    return "; ".join(words for key, words in _REMARKS.items() if lesion[key])


def lesion_line(lesion: dict[str, Any], unit: str) -> str:
    sizes = f"{lesion['minimal_diameter']:.1f} of {lesion['reference_diameter']:.1f} {unit}"
    parts = [
        stenosis(lesion),
        sizes,
        f"{lesion['length']:.0f} {unit} long",
        lesion["segment"],
        remarks(lesion),
    ]
    return ", ".join(filter(None, parts))


def gap_line(gap: dict[str, Any], unit: str) -> str:
    vessel = f"a vessel {gap['diameter']:.1f} {unit} wide"
    what = f"{vessel} stops" if gap["kind"] == "stop" else f"{gap['length']:.1f} {unit} gap in {vessel}"
    return f"Possible occlusion: {what}"
