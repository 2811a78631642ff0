"""Writing an array in the format that a file's name asks for."""

from collections.abc import Collection
from pathlib import Path

from PIL import Image

from napari_vesselseg.atomic import replacing
from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.io.formats import SUFFIXES, suffix_of
from napari_vesselseg.io.pictures import write_tiff
from napari_vesselseg.io.volumes import write_volume
from napari_vesselseg.scan import Array, Geometry, Kind

_STACK_SUFFIXES = (".nii.gz", ".nii", ".nrrd", ".mha", ".tif", ".tiff", ".ome.tif", ".ome.tiff")

# The first of each is the default.
WRITABLE: dict[Kind, tuple[str, ...]] = {
    "frame": (".png", ".pgm", ".bmp", *_STACK_SUFFIXES),
    "cine": (".tif", ".tiff", ".ome.tif", ".ome.tiff"),
    "volume": _STACK_SUFFIXES,
}


def check_writable(path: Path, sources: Collection[Path], *, overwrite: bool) -> None:
    if not path.exists():
        return
    if any(source.exists() and source.samefile(path) for source in sources):
        raise VesselsegError(path, "it is a source file, and those are never changed", "save elsewhere")
    if not overwrite:
        raise VesselsegError(path, "the file exists", "choose another place, or replace it with --overwrite")


def write_array(path: Path, values: Array, kind: Kind, geometry: Geometry) -> None:
    suffix = suffix_of(path)
    if suffix not in WRITABLE[kind]:
        raise VesselsegError(
            path, f"a {kind} cannot be saved in this format", f"use {', '.join(WRITABLE[kind])}"
        )
    with replacing(path, suffix) as draft:
        if SUFFIXES[suffix] == "volume":
            write_volume(draft, values, geometry)
        elif SUFFIXES[suffix] == "tiff":
            write_tiff(draft, values, kind, geometry)
        else:
            Image.fromarray(values).save(draft)
