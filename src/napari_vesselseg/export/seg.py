"""DICOM SEG, referring to the source images. It keeps the patient's identity."""

import warnings
from copy import deepcopy
from importlib.metadata import version
from itertools import product

import highdicom
import numpy as np
from highdicom.seg import SegmentDescription
from pydicom import Dataset
from pydicom.pixels.utils import pack_bits
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.tag import Tag
from pydicom.uid import SecondaryCaptureImageStorage
from scipy import ndimage

from napari_vesselseg.atomic import replacing
from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.export.destination import Destination
from napari_vesselseg.export.subject import Exported
from napari_vesselseg.io.ct_series import Slice
from napari_vesselseg.io.dicom import frame_count, read_header
from napari_vesselseg.scan import Array, Geometry

_PRODUCT = "napari-vesselseg"
_AORTA, _CORONARY = Code("15825003", "SCT", "Aorta"), Code("41801008", "SCT", "Coronary artery")
# DICOM wants these present, and allows them blank. Anonymisers often drop them.
_MAY_BE_BLANK = ["PatientID", "PatientName", "PatientBirthDate", "PatientSex", "AccessionNumber"]
_MAY_BE_BLANK += ["StudyID", "StudyDate", "StudyTime"]
_INDEXED = {
    "SegmentIdentificationSequence": "ReferencedSegmentNumber",
    "FrameContentSequence": "TemporalPositionIndex",
}
_NEEDED = ("SOPClassUID", "SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID")


def write_seg(case: Exported, to: Destination) -> None:
    scan = case.scan
    if case.header is None:
        raise VesselsegError(scan.name, "a SEG must refer to DICOM images, and this is none", "use NRRD")
    if not case.classes:
        raise VesselsegError(scan.name, "its mask is empty, and a SEG cannot be", "leave SEG out for it")
    to.check(name := f"{scan.name}_seg.dcm")
    sources = [_source(read_header(file), case) for file in scan.sources]
    numbers = np.zeros(256, np.uint8)
    numbers[list(case.classes)] = range(1, len(case.classes) + 1)
    build = _segmentation if scan.kind == "volume" else _projected
    try:
        with warnings.catch_warnings(action="ignore"):  # they quote the patient's name
            seg = build(case, sources, numbers[_planes(case, sources)])
    except (ValueError, TypeError, AttributeError, KeyError) as error:
        cause = f"no conforming SEG can be made from its DICOM header ({case.without_identity(str(error))})"
        raise VesselsegError(scan.name, cause, "export the original images again, or use NRRD") from error
    with replacing(to.claim(name)) as draft:
        seg.save_as(draft, enforce_file_format=True)


def _segmentation(case: Exported, sources: list[Dataset], planes: Array) -> Dataset:
    return highdicom.seg.Segmentation(
        sources,
        planes,
        "BINARY",
        [_segment(case, number, name) for number, name in enumerate(case.classes.values(), 1)],
        series_instance_uid=highdicom.UID(),
        series_number=900,
        sop_instance_uid=highdicom.UID(),
        instance_number=1,
        manufacturer=_PRODUCT,
        manufacturer_model_name=_PRODUCT,
        software_versions=version(_PRODUCT),
        device_serial_number="0",
        content_label="VESSELS",
        content_description=case.status,
        series_description=case.status,
        specific_character_set=sources[0].get("SpecificCharacterSet"),
    )


def _projected(case: Exported, sources: list[Dataset], planes: Array) -> Dataset:
    """An X-ray has no place in the patient, so its SEG refers to its frames, pixel for pixel.

    highdicom makes that only for a lone picture, so it is given one, and the real frames are put in after.
    """
    (source,) = sources
    sop_class, source.SOPClassUID = source.SOPClassUID, SecondaryCaptureImageStorage
    for keyword in ("FrameOfReferenceUID", "NumberOfFrames", "PixelSpacing"):
        source.pop(keyword, None)
    seg = _segmentation(case, [source], planes.max(0))
    for element in seg.iterall():
        if element.keyword == "ReferencedSOPClassUID":
            element.value = sop_class
    shared, pattern = seg.SharedFunctionalGroupsSequence[0], seg.PerFrameFunctionalGroupsSequence[0]
    for keyword in (
        "SegmentIdentificationSequence",
        "DerivationImageSequence",
    ):  # highdicom may have shared these
        pattern.setdefault(keyword, shared.get(keyword))
        shared.pop(keyword, None)
    indexed, frames = list(_INDEXED.items())[: 1 + (case.scan.kind == "cine")], []
    seg.PerFrameFunctionalGroupsSequence = []
    for number, index in product(range(1, len(case.classes) + 1), range(len(planes))):
        if (frame := planes[index] == number).any():
            group = deepcopy(pattern)
            group.SegmentIdentificationSequence[0].ReferencedSegmentNumber = number
            group.FrameContentSequence[0].DimensionIndexValues = [number, index + 1][: len(indexed)]
            if case.scan.kind == "cine":
                group.DerivationImageSequence[0].SourceImageSequence[0].ReferencedFrameNumber = index + 1
                group.FrameContentSequence[0].TemporalPositionIndex = index + 1
            seg.PerFrameFunctionalGroupsSequence.append(group)
            frames.append(frame)
    seg.DimensionIndexSequence = [deepcopy(seg.DimensionIndexSequence[0]) for _ in indexed]
    for dimension, (group_name, keyword) in zip(seg.DimensionIndexSequence, indexed, strict=True):
        dimension.FunctionalGroupPointer, dimension.DimensionIndexPointer = Tag(group_name), Tag(keyword)
        dimension.DimensionDescriptionLabel = keyword
    seg.PatientOrientation = source.get("PatientOrientation")
    seg.NumberOfFrames, seg.PixelData = len(frames), pack_bits(np.array(frames))
    return seg


def _source(header: Dataset, case: Exported) -> Dataset:
    is_ct = case.scan.kind == "volume"
    if missing := [key for key in (*_NEEDED, *["FrameOfReferenceUID"] * is_ct) if not header.get(key)]:
        cause = f"its DICOM header lacks the {missing[0]} that a SEG refers to"
        raise VesselsegError(case.scan.name, cause, "export the original images again, or use NRRD")
    for keyword in _MAY_BE_BLANK:
        header.setdefault(keyword, None)
    if is_ct and not header.get("SliceThickness"):
        header.SliceThickness = round(case.scan.geometry.spacing[0], 4)
    return header


def _planes(case: Exported, sources: list[Dataset]) -> Array:
    """The mask on each frame of the sources, in their order."""
    mask, scan = case.document.mask, case.scan
    if case.series is None:
        return mask.reshape(-1, *mask.shape[-2:])
    firsts = dict(zip(scan.sources, np.cumsum([0, *map(frame_count, sources)]), strict=False))
    planes = np.zeros((sum(map(frame_count, sources)), *case.series.slices[0].shape), np.uint8)
    for index, one in enumerate(case.series.slices):
        planes[firsts[one.path] + one.frame] = (
            _cut(mask, scan.geometry, one) if scan.resampled else mask[index]
        )
    return planes


def _cut(mask: Array, grid: Geometry, one: Slice) -> Array:
    """A resampled volume's mask where one of its source slices lies."""
    corner = grid.to_index(one.position_mm)
    plane = mask[int(np.clip(np.rint(corner[0]), 0, len(mask) - 1))]
    cut: Array = ndimage.affine_transform(
        plane, np.eye(2), corner[1:], one.shape, order=0, mode="grid-constant"
    )
    return cut


def _segment(case: Exported, number: int, name: str) -> SegmentDescription:
    model = case.document.basis.model
    how = "MANUAL" if not model else "SEMIAUTOMATIC" if case.document.edited else "AUTOMATIC"
    family = codes.DCM.ArtificialIntelligence
    algorithm = (
        highdicom.AlgorithmIdentificationSequence(model[:64], family, version(_PRODUCT)) if model else None
    )
    kind = _AORTA if name == "aorta" else _CORONARY
    return SegmentDescription(number, name, codes.SCT.AnatomicalStructure, kind, how, algorithm)
