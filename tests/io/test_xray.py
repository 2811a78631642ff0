import imagecodecs
import numpy as np
import pytest
from pydicom import uid
from support.dicom import PATIENT, item, write_xray

from napari_vesselseg import VesselsegError, load

RUN = (np.arange(3 * 40 * 48).reshape(3, 40, 48) * 7 % 1000).astype(np.uint16)
DETECTOR = {"ImagerPixelSpacing": [0.4, 0.2]}
DISTANCES = {"DistanceSourceToDetector": 1000, "DistanceSourceToPatient": 750}
CODECS = {
    "none": None,
    "rle": uid.RLELossless,
    "jpeg lossless": (uid.JPEGLosslessSV1, lambda frame: imagecodecs.ljpeg_encode(frame, bitspersample=12)),
    "jpeg-ls": (uid.JPEGLSLossless, lambda frame: imagecodecs.jpegls_encode(frame)),
    "jpeg 2000": (
        uid.JPEG2000Lossless,
        lambda f: imagecodecs.jpeg2k_encode(f, codecformat="J2K", bitspersample=12),
    ),
}


@pytest.mark.parametrize("codec", CODECS)
def test_lossless_codecs_give_the_same_cine(tmp_path, codec):
    scan = load(write_xray(tmp_path / "IM1", RUN, 12, codec=CODECS[codec], FrameTime=40))
    assert (scan.kind, scan.frames_per_second, scan.name) == ("cine", 25, "IM1")
    assert np.array_equal(scan.pixels, RUN)


@pytest.mark.parametrize(("dtype", "bits"), [(np.uint8, 8), (np.uint16, 10), (np.uint16, 16)])
@pytest.mark.parametrize("codec", [None, uid.RLELossless])
def test_monochrome1_is_inverted_once(tmp_path, dtype, bits, codec):
    frame = (RUN[0] % 256).astype(dtype)
    scan = load(write_xray(tmp_path / "a.dcm", 2**bits - 1 - frame, bits, "MONOCHROME1", codec))
    assert np.array_equal(scan.pixels, frame)


def test_a_colour_capture_becomes_grey(tmp_path):
    frame = (RUN[0] % 256).astype(np.uint8)
    assert np.array_equal(
        load(write_xray(tmp_path / "a.dcm", np.dstack([frame] * 3), 8, "RGB")).pixels, frame
    )


@pytest.mark.parametrize(
    ("tags", "spacing"),
    [
        ({}, None),
        (DETECTOR, None),
        ({**DETECTOR, "PixelSpacing": [0.4, 0.2]}, None),
        ({"PixelSpacing": [0.4, 0.2], **DISTANCES}, None),
        ({**DETECTOR, "EstimatedRadiographicMagnificationFactor": 1}, None),
        ({**DETECTOR, "DistanceSourceToDetector": 1000, "DistanceSourceToPatient": 0}, None),
        ({**DETECTOR, **DISTANCES}, (0.3, 0.15)),
        ({**DETECTOR, **DISTANCES, "PixelSpacing": [0.4, 0.2]}, (0.3, 0.15)),
        ({**DETECTOR, "EstimatedRadiographicMagnificationFactor": 2}, (0.2, 0.1)),
        ({**DETECTOR, **DISTANCES, "PixelSpacing": [0.32, 0.16]}, (0.32, 0.16)),
        (
            {"PixelSpacing": [0.32, 0.16], "PixelSpacingCalibrationType": "FIDUCIAL", **DISTANCES},
            (0.32, 0.16),
        ),
        (
            {
                "SharedFunctionalGroupsSequence": item(
                    FramePixelDataPropertiesSequence=item(**DETECTOR),
                    XRayGeometrySequence=item(DistanceSourceToDetector=1000, DistanceSourceToIsocenter=750),
                )
            },
            (0.3, 0.15),
        ),
    ],
)
def test_spacing_is_at_the_patient_or_unknown(tmp_path, tags, spacing):
    geometry = load(write_xray(tmp_path / "a.dcm", RUN[0], **tags)).geometry
    assert geometry.spacing_mm == (spacing and pytest.approx(spacing))
    assert geometry.unit == ("mm" if spacing else "px")
    assert geometry.calibration.startswith("DICOM" if spacing else "not calibrated")


def test_shutters_count_from_one_and_intersect(tmp_path):
    edges = {
        "ShutterLeftVerticalEdge": 21,
        "ShutterRightVerticalEdge": 48,
        "ShutterUpperHorizontalEdge": 1,
        "ShutterLowerHorizontalEdge": 40,
    }
    circle = {"CenterOfCircularShutter": [11, 21], "RadiusOfCircularShutter": 5}
    scan = load(
        write_xray(tmp_path / "a.dcm", RUN, ShutterShape=["RECTANGULAR", "CIRCULAR"], **edges, **circle)
    )
    rows, columns = scan.exposed.nonzero()
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (5, 15, 20, 25)
    assert not scan.pixels[:, ~scan.exposed].any()


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("kept", [0, 0.02, 0.06, 0.5, 0.97])
def test_a_truncated_file_gets_one_sentence(tmp_path, codec, kept):
    path = write_xray(tmp_path / "run.dcm", RUN, 12, codec=CODECS[codec])
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(VesselsegError, match=r"run\.dcm: the file is (empty|cut short).*; copy") as caught:
        load(path)
    assert PATIENT not in str(caught.value)


def test_another_modality_is_refused(tmp_path):
    with pytest.raises(VesselsegError, match="modality is US"):
        load(write_xray(tmp_path / "a.dcm", RUN, Modality="US"))
