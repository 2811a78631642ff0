"""PNG, JPEG, PGM, BMP and TIFF."""

from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import Image

from napari_vesselseg.errors import VesselsegError, damaged, reading
from napari_vesselseg.io.formats import MAX_SIDE, check_size
from napari_vesselseg.io.raster import Raster, is_grey
from napari_vesselseg.scan import Array, Geometry, Kind

_MILLIMETRES = {"m": 1e3, "cm": 10.0, "mm": 1.0, "µm": 1e-3, "um": 1e-3, "micron": 1e-3, "nm": 1e-6}
_SECONDS = {"s": 1.0, "ms": 1e-3}


def read_picture(path: Path, *, indices: bool = False) -> Raster:
    """With `indices`, a palette picture gives its class numbers instead of their colours."""
    with reading(path), _opened(path) as picture:
        check_size(path, (picture.height, picture.width))
        if picture.mode == "P" and not (indices and _numbers_classes(picture)):
            values = np.array(picture.convert("RGBA"))
        else:
            values = np.array(picture.convert("RGB") if picture.mode in ("CMYK", "YCbCr") else picture)
    return Raster(values, "frame", Geometry(values.shape[:2]), channels=values.ndim == 3)


def _opened(path: Path) -> Image.Image:
    try:
        return Image.open(path)
    except Image.DecompressionBombError as error:
        raise VesselsegError(path, f"it is past the limit of {MAX_SIDE} pixels a side", "crop it") from error


def _numbers_classes(picture: Image.Image) -> bool:
    """Optimisers reorder a grey palette at will; a palette of classes is coloured, with black first."""
    palette = np.reshape(picture.getpalette() or [0, 0, 0], (-1, 3))
    return bool(np.ptp(palette, axis=1).any() and not palette[0].any())


def read_tiff(path: Path, *, indices: bool = False) -> Raster:
    with reading(path), tifffile.TiffFile(path) as tiff:
        series = tiff.series[0]
        check_size(path, series.shape)
        values, axes = _all_pages(path, tiff), series.axes
        axes = "Q" * (values.ndim - len(axes)) + axes
        page = series.keyframe
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and not indices and values.dtype.kind == "u":
            values = (2**page.bitspersample - 1) - values
        elif page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None and not indices:
            values, axes = (page.colormap.T >> 8).astype(np.uint8)[values], axes + "S"
        elif tiff.is_shaped and axes == "SYX" and not is_grey(np.moveaxis(values, 0, -1)[..., :3]):
            axes = "QYX"  # tifffile labels any stack of three or four as colour
        steps = _ome_steps(tiff) if tiff.is_ome else _imagej_steps(tiff)
        source = "OME-TIFF header" if tiff.is_ome else "ImageJ header"

    single = tuple(i for i, axis in enumerate(axes) if values.shape[i] == 1 and axis not in "YX")
    values, axes = values.squeeze(single), "".join(axis for i, axis in enumerate(axes) if i not in single)
    if channels := "S" in axes:
        values, axes = np.moveaxis(values, axes.index("S"), -1), axes.replace("S", "")
    if len(axes) > 3:
        raise VesselsegError(path, f"it has the axes {axes}", "save one run or one volume to a file")

    kind: Kind | None = "frame" if len(axes) == 2 else "cine" if axes[0] == "T" else None
    if axes[0] == "Z" and ("Z" in steps or tiff.is_ome):  # ImageJ calls any stack Z
        kind = "volume"
    spatial = "ZYX" if kind == "volume" else "YX"
    shape = values.shape[: len(axes)][-len(spatial) :]
    calibrated = all(steps.get(axis, 0) > 0 for axis in spatial)
    grid = Geometry(shape, tuple(steps[axis] for axis in spatial), source) if calibrated else Geometry(shape)
    return Raster(values, kind, grid, channels, 1 / steps["T"] if steps.get("T") else None)


def _all_pages(path: Path, tiff: tifffile.TiffFile) -> Array:
    """The first series, or the stack of them when a writer made each page a series of its own."""
    series = tiff.series
    if len(series) > 1 and series[0].ndim == 2 and all(s.shape == series[0].shape for s in series):
        check_size(path, (len(series), *series[0].shape))
        return np.stack([page.asarray() for page in series])
    # tifffile only logs a broken chain of pages, and returns those that it reached.
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    promised = (tiff.imagej_metadata or {}).get("images", 1)
    values: Array = (
        series[0].asarray() if not any(tiff.filehandle.read(tiff.tiff.offsetsize)) else np.empty(0)
    )
    if values.size < promised * series[0].keyframe.imagewidth * series[0].keyframe.imagelength:
        raise damaged(path)
    return values


def _ome_steps(tiff: tifffile.TiffFile) -> dict[str, float]:
    """Millimetres along X, Y and Z and seconds along T, where the header gives them."""
    image = tifffile.xml2dict(tiff.ome_metadata or "")["OME"]["Image"]
    pixels: dict[str, Any] = (image[0] if isinstance(image, list) else image)["Pixels"]
    steps = {
        axis: float(size) * _MILLIMETRES[unit]
        for axis in "XYZ"
        if (size := pixels.get(f"PhysicalSize{axis}"))
        and (unit := pixels.get(f"PhysicalSize{axis}Unit", "µm")) in _MILLIMETRES
    }
    if interval := pixels.get("TimeIncrement"):
        steps["T"] = float(interval) * _SECONDS.get(pixels.get("TimeIncrementUnit", "s"), 0)
    return steps


def _imagej_steps(tiff: tifffile.TiffFile) -> dict[str, float]:
    """As `_ome_steps`. A plain TIFF's resolution is the printer's, not the patient's, and is ignored."""
    header = tiff.imagej_metadata or {}
    steps = {"T": float(header["finterval"])} if "finterval" in header else {}
    if unit := _MILLIMETRES.get(header.get("unit", "")):
        across, down = tiff.pages.first.resolution
        steps |= {"X": unit / across, "Y": unit / down}
        if "spacing" in header:
            steps["Z"] = unit * float(header["spacing"])
    return steps


def write_tiff(path: Path, values: Array, kind: Kind, geometry: Geometry) -> None:
    """OME-TIFF, which records whether a stack is a cine or a volume, and its spacing."""
    header: dict[str, Any] = {"axes": {"frame": "YX", "cine": "TYX", "volume": "ZYX"}[kind]}
    for axis, step in zip("XYZ", (geometry.spacing_mm or ())[::-1], strict=False):
        header |= {f"PhysicalSize{axis}": step, f"PhysicalSize{axis}Unit": "mm"}
    tifffile.imwrite(path, values, photometric="minisblack", compression="zlib", ome=True, metadata=header)
