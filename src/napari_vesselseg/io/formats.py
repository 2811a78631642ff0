"""Which file is which, and how large a scan may be."""

import math
import re
from pathlib import Path
from typing import Literal

from napari_vesselseg.errors import VesselsegError, damaged, reading

Format = Literal["dicom", "volume", "tiff", "picture"]

SUFFIXES: dict[str, Format] = {
    **dict.fromkeys((".dcm", ".dicom", ".ima"), "dicom"),
    **dict.fromkeys((".nii.gz", ".nii", ".seg.nrrd", ".nrrd", ".nhdr", ".mha", ".mhd"), "volume"),
    **dict.fromkeys((".ome.tiff", ".ome.tif", ".tiff", ".tif"), "tiff"),
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".pgm", ".bmp"), "picture"),
}

MAX_SIDE = 8192
MAX_SAMPLES = 1_000_000_000
MAX_FILES = 500_000

STUDY_FOLDER, EXPORT_FOLDER = "vesselseg-study", "vesselseg-export"

# Endings of the files that `segment` writes beside a mask.
PROBABILITIES, RESAMPLED = "_probabilities", "_resampled"
_MASK_ENDING = re.compile(r"[_.\- ](gt|mask|labels?|seg|segmentation|pred|prediction|ref|reference)$", re.I)


def suffix_of(path: Path) -> str:
    """The known extension, in lower case, or "". DICOM names are often dotted UIDs with none."""
    return next((suffix for suffix in SUFFIXES if path.name.lower().endswith(suffix)), "")


def stem_of(path: Path) -> str:
    return path.name[: len(path.name) - len(suffix_of(path))]


def without_mask_ending(stem: str) -> str:
    """The case that a mask belongs to: "7" for "7_gt"."""
    return _MASK_ENDING.sub("", stem)


def format_of(path: Path) -> Format | None:
    if suffix := suffix_of(path):
        return SUFFIXES[suffix]
    with reading(path), path.open("rb") as file:
        start = file.read(132)
    if not start and path.name[-1].isdigit():  # an IM0042 whose copy failed
        return "dicom"
    # Old exports have no preamble, and begin with group 0008.
    return "dicom" if start[128:] == b"DICM" or start[:2] == b"\x08\x00" else None


def require_format(path: Path) -> Format:
    with reading(path):
        if not path.stat().st_size:
            raise damaged(path, "the file is empty")
    if found := format_of(path):
        return found
    raise VesselsegError(
        path, "this type of file is not supported", "use DICOM, NIfTI, NRRD, MHA, TIFF, PNG, JPEG, PGM or BMP"
    )


def check_size(path: Path, shape: tuple[int, ...]) -> None:
    """Refuse from the header alone, before anything is allocated."""
    if max(shape) > MAX_SIDE or math.prod(shape) > MAX_SAMPLES:
        size = " x ".join(map(str, shape))
        limit = f"{MAX_SIDE} a side and {MAX_SAMPLES:,} in all"
        raise VesselsegError(path, f"its {size} pixels are past the limit of {limit}", "crop or split it")
