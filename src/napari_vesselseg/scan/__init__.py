"""Scans and masks. An array never travels without its geometry."""

from napari_vesselseg.scan.geometry import Array, Geometry
from napari_vesselseg.scan.images import Kind, Scan, Segmentation

__all__ = ["Array", "Geometry", "Kind", "Scan", "Segmentation"]
