"""X-ray DICOM. Its geometry comes from the tags alone: ITK's ignores magnification."""

from pathlib import Path

import numpy as np
from pydicom import Dataset
from skimage.draw import polygon2mask

from napari_vesselseg.errors import reading
from napari_vesselseg.io.dicom import number, numbers, read_frames, tag
from napari_vesselseg.scan import Array, Geometry, Scan
from napari_vesselseg.scan.geometry import floats


def read_xray(path: Path, header: Dataset) -> Scan:
    frames = read_frames(path)
    with reading(path):
        exposed = _exposed(header, frames.shape[1:])
        if exposed is not None:
            np.copyto(frames, frames.min(), where=~exposed)
        side, tilt = number(header, "PositionerPrimaryAngle"), number(header, "PositionerSecondaryAngle")
        is_cine = len(frames) > 1
        return Scan(
            frames if is_cine else frames[0],
            "cine" if is_cine else "frame",
            _geometry(header, frames.shape[1:]),
            exposed=exposed,
            frames_per_second=_frame_rate(header) if is_cine else None,
            angles_deg=None if side is None or tilt is None else (side, tilt),
        )


def _spacing(header: Dataset, keyword: str) -> Array | None:
    spacing = numbers(header, keyword, 2)
    return spacing if spacing is not None and (spacing > 0).all() else None


def _geometry(header: Dataset, shape: tuple[int, ...]) -> Geometry:
    """Spacing at the patient, following PS3.3 10.7.1: a value already corrected is not corrected again."""
    if (at_object := _spacing(header, "ObjectPixelSpacingInCenterOfBeam")) is not None:
        return Geometry(shape, floats(at_object), "DICOM object pixel spacing")
    stated, detector = _spacing(header, "PixelSpacing"), _spacing(header, "ImagerPixelSpacing")
    if stated is not None:
        if detector is None:
            corrected = tag(header, "PixelSpacingCalibrationType") in ("GEOMETRY", "FIDUCIAL")
        else:
            corrected = not np.allclose(stated, detector, rtol=1e-3)
        if corrected:
            return Geometry(shape, floats(stated), "DICOM calibrated pixel spacing")
    if detector is None:
        return Geometry(shape)
    to_detector = number(header, "DistanceSourceToDetector") or 0
    to_patient = number(header, "DistanceSourceToPatient") or number(header, "DistanceSourceToIsocenter") or 0
    if 0 < to_patient < to_detector:
        return Geometry(shape, floats(detector * to_patient / to_detector), "DICOM source distances")
    if (magnification := number(header, "EstimatedRadiographicMagnificationFactor") or 0) > 1:
        return Geometry(shape, floats(detector / magnification), "DICOM magnification factor")
    return Geometry(shape)


def _frame_rate(header: Dataset) -> float | None:
    intervals_ms = numbers(header, "FrameTimeVector")
    if intervals_ms is not None and intervals_ms[1:].sum() > 0:
        return float(1000 / intervals_ms[1:].mean())
    if (interval_ms := number(header, "FrameTime") or 0) > 0:
        return 1000 / interval_ms
    rate = number(header, "CineRate") or number(header, "RecommendedDisplayFrameRate") or 0
    return rate if rate > 0 else None


def _exposed(header: Dataset, shape: tuple[int, ...]) -> Array | None:
    """What all the display shutters leave open. DICOM counts rows and columns from 1."""
    shapes = str(tag(header, "ShutterShape"))
    rows, columns = np.ogrid[1 : shape[0] + 1, 1 : shape[1] + 1]
    exposed = np.ones(shape, bool)
    if "RECTANGULAR" in shapes:
        exposed &= rows >= (number(header, "ShutterUpperHorizontalEdge") or 0)
        exposed &= rows <= (number(header, "ShutterLowerHorizontalEdge") or np.inf)
        exposed &= columns >= (number(header, "ShutterLeftVerticalEdge") or 0)
        exposed &= columns <= (number(header, "ShutterRightVerticalEdge") or np.inf)
    centre, radius = numbers(header, "CenterOfCircularShutter", 2), number(header, "RadiusOfCircularShutter")
    if "CIRCULAR" in shapes and centre is not None and radius:
        exposed &= np.hypot(rows - centre[0], columns - centre[1]) <= radius
    corners = numbers(header, "VerticesOfThePolygonalShutter")
    if "POLYGONAL" in shapes and corners is not None:
        exposed &= polygon2mask(shape, corners.reshape(-1, 2) - 1)
    return exposed if exposed.any() and not exposed.all() else None
