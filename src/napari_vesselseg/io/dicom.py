"""One DICOM file: tags through pydicom, pixels through SimpleITK."""

import warnings
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom import Dataset
from pydicom.encaps import parse_fragments
from pydicom.pixels.utils import get_expected_length
from pydicom.uid import MPEGTransferSyntaxes, RLELossless

from napari_vesselseg.errors import VesselsegError, damaged, reading
from napari_vesselseg.io.formats import check_size
from napari_vesselseg.io.raster import to_grey
from napari_vesselseg.scan import Array

Role = Literal["xray", "ct", "other"]

_XRAY_MODALITIES = {"XA", "RF", "DX", "CR", "DS", "OT", "SC", ""}

# pydicom's warnings quote the values that they object to, and those may identify a patient.
warnings.filterwarnings("ignore", module=r"pydicom\.")


def read_header(path: Path) -> Dataset:
    with reading(path):
        header = pydicom.dcmread(path, stop_before_pixels=True, force=True)
        sop_class = header.file_meta.get("MediaStorageSOPClassUID") or header.get("SOPClassUID")
        sop_name = sop_class.name if sop_class else ""
        is_image = "Image Storage" in sop_name or not (header.get("Modality") or "Directory" in sop_name)
        if is_image and not (header.get("Rows") and header.get("Columns")):
            raise damaged(path, "the file is cut short or is not DICOM")
    return header


def tag(header: Dataset, keyword: str, frame: int = 0) -> Any:
    """A tag's value, looked up in an enhanced file's functional groups too; None when absent or blank."""
    places = [header]
    per_frame = header.get("PerFrameFunctionalGroupsSequence") or []
    for groups in (*(header.get("SharedFunctionalGroupsSequence") or []), *per_frame[frame : frame + 1]):
        places += [group.value[0] for group in groups if group.VR == "SQ" and group.value]
    return next((value for place in places[::-1] if (value := place.get(keyword)) not in (None, "")), None)


def numbers(header: Dataset, keyword: str, count: int | None = None, frame: int = 0) -> Array | None:
    """A tag's numbers; None unless there are `count` finite ones."""
    try:
        values = np.array(tag(header, keyword, frame), float).ravel()
    except TypeError, ValueError:
        return None
    return values if np.isfinite(values).all() and count in (None, values.size) else None


def number(header: Dataset, keyword: str, frame: int = 0) -> float | None:
    values = numbers(header, keyword, 1, frame)
    return None if values is None else float(values[0])


def frame_count(header: Dataset) -> int:
    return int(header.get("NumberOfFrames") or 1)


def role_of(header: Dataset) -> Role:
    """Scouts, reports, dose sheets and other modalities are "other"."""
    if "Rows" not in header:
        return "other"
    modality = header.get("Modality") or ""
    if modality != "CT":
        return "xray" if modality in _XRAY_MODALITIES else "other"
    placed = tag(header, "ImagePositionPatient") is not None
    is_scout = "LOCALIZER" in (header.get("ImageType") or ())
    return "ct" if placed and not is_scout and header.get("SamplesPerPixel", 1) == 1 else "other"


def unusable(path: Path, header: Dataset) -> VesselsegError:
    what = f"its modality is {header.get('Modality') or 'not stated'}"
    if header.get("Modality") == "CT":
        what = "it is a scout, a report or a CT picture with no position"
    return VesselsegError(path, what, "open an X-ray angiogram or a CT series")


def read_frames(path: Path) -> Array:
    """(frames, rows, columns), rescaled, with dense tissue dark on X-ray even in MONOCHROME1."""
    with reading(path):
        _check_complete(path)
        try:
            image = sitk.ReadImage(str(path), imageIO="GDCMImageIO")
        except RuntimeError as error:
            cause = "its pixels are damaged or in a compression that is not supported"
            raise VesselsegError(path, cause, "export it again, uncompressed") from error
    frames: Array = sitk.GetArrayFromImage(image)
    return to_grey(frames) if image.GetNumberOfComponentsPerPixel() == 3 else frames


def _check_complete(path: Path) -> None:
    """GDCM pads a file that was cut short, or aborts the process."""
    dataset = pydicom.dcmread(path, force=True)
    check_size(path, (frame_count(dataset), dataset.Rows, dataset.Columns))
    if "PixelData" not in dataset:
        raise damaged(path)
    pixels, syntax = dataset["PixelData"], dataset.file_meta.get("TransferSyntaxUID")
    tightest = 1 if not pixels.is_undefined_length else 64 if syntax == RLELossless else None
    if tightest and tightest * len(pixels.value) < get_expected_length(dataset):
        raise damaged(path)
    is_video = syntax in MPEGTransferSyntaxes
    if (
        pixels.is_undefined_length
        and not is_video
        and parse_fragments(pixels.value)[0] <= frame_count(dataset)
    ):
        raise damaged(path)  # each frame has a fragment or more, after the table of offsets
