"""From a path to a Scan."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from napari_vesselseg.errors import ChoiceNeeded, VesselsegError, reading
from napari_vesselseg.io.cases import Case, find_cases
from napari_vesselseg.io.ct import read_ct
from napari_vesselseg.io.ct_series import Series
from napari_vesselseg.io.dicom import read_header, role_of, unusable
from napari_vesselseg.io.formats import require_format
from napari_vesselseg.io.pictures import read_picture, read_tiff
from napari_vesselseg.io.raster import Raster, to_grey
from napari_vesselseg.io.volumes import read_volume
from napari_vesselseg.io.xray import read_xray
from napari_vesselseg.scan import Kind, Scan

_STACKS = {"cine": "frames of an X-ray run", "volume": "slices of a CT"}


def load(path: str | PathLike[str], *, series: str | int | None = None, kind: Kind | None = None) -> Scan:
    """Read an angiogram or a CT: a file, a folder of CT slices, or any one slice of it.

    `series` chooses among several CT series or cardiac phases, and `kind` says whether a stack
    is a "cine" or a "volume". The error raised without them lists the choices.
    """
    cases = find_cases([Path(path)])
    if len(cases) > 1:
        examples = ", ".join(case.path.name for case in cases[:3])
        raise VesselsegError(path, f"it holds {len(cases)} cases, such as {examples}", "give the path of one")
    return load_case(cases[0], series=None if series is None else str(series), kind=kind)


def load_case(case: Case, *, series: str | None = None, kind: Kind | None = None) -> Scan:
    if case.problem:
        raise case.problem
    with reading(case.path):
        if case.series:
            return replace(read_ct(_choose(case, series)), name=case.name)
        if require_format(case.path) != "dicom":
            scan = _as_scan(case.path, read_raster(case.path, series=series, kind=kind))
        elif role_of(header := read_header(case.path)) == "xray":
            scan = read_xray(case.path, header)
        else:
            raise unusable(case.path, header)
    return replace(scan, name=case.name, sources=(case.path,))


def _choose(case: Case, wanted: str | None) -> Series:
    if wanted in case.series:
        return case.series[wanted]
    same_uid = [series for series in case.series.values() if wanted in (None, series.slices[0].series)]
    if len(same_uid) == 1:
        return same_uid[0]
    cause = f"it holds {len(same_uid)} CT series or phases" if same_uid else f"it has no series {wanted}"
    raise ChoiceNeeded(case.path, cause, "series", {key: str(series) for key, series in case.series.items()})


def read_raster(
    path: Path, *, series: str | None = None, kind: Kind | None = None, indices: bool = False
) -> Raster:
    """Any file but DICOM."""
    match require_format(path):
        case "volume":
            raster = read_volume(path, series)
        case "tiff":
            raster = read_tiff(path, indices=indices)
        case "picture":
            raster = read_picture(path, indices=indices)
        case "dicom":
            raise VesselsegError(
                path, "a mask cannot be read from DICOM", "use NIfTI, NRRD, MHA, TIFF or PNG"
            )
    return raster.as_kind(kind) if kind else raster


def _as_scan(path: Path, raster: Raster) -> Scan:
    if raster.kind is None:
        raise ChoiceNeeded(path, "the stack could be a cine or a volume", "kind", _STACKS)
    colours, alpha = raster.split_alpha()
    pixels, notes = to_grey(colours), []
    if pixels.dtype.kind == "f":
        pixels = pixels.astype(np.float32, copy=False)
        if not (finite := np.isfinite(pixels)).all():
            pixels = np.where(finite, pixels, pixels[finite].min() if finite.any() else 0)
            notes.append("Pixels that hold no number were set to the lowest value.")
    elif pixels.dtype.kind == "b":
        pixels = pixels.astype(np.uint8)
    partly_clear = raster.kind == "frame" and alpha is not None and alpha.any() and not alpha.all()
    return Scan(
        pixels,
        raster.kind,
        raster.geometry,
        exposed=alpha > 0 if partly_clear and alpha is not None else None,
        frames_per_second=raster.frames_per_second,
        notes=tuple(notes),
    )
