"""Each export, read back by another library, lies on its source in patient coordinates."""

import shutil

import highdicom
import nibabel
import nrrd
import numpy as np
import pydicom
import pytest
import tifffile
import trimesh
from PIL import Image
from scipy.spatial.transform import Rotation
from support.dicom import PATIENT, write_ct, write_xray
from support.review import review
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

from napari_vesselseg import Geometry, load
from napari_vesselseg.io.volumes import write_volume

TURNED = Rotation.from_euler("xyz", (20, -35, 50), degrees=True).as_matrix()
AXES = {"axial": np.eye(3)[::-1], "flipped": np.diag([1.0, -1, 1])[::-1], "oblique": TURNED}
SHAPE, SPACING, MIDDLE = (40, 64, 60), np.array([0.8, 0.5, 0.6]), np.array([30.0, -120, 250])
BALL, ROD_ENDS = MIDDLE + (-5, -4, 3), MIDDLE + np.array([(6, -7, -4), (3, 9, 4)])


def labels_at(lps):
    """A ball of aorta with a radius of 5 mm, and a rod of coronary with one of 2 mm."""
    start, way = ROD_ENDS[0], ROD_ENDS[1] - ROD_ENDS[0]
    foot = start + ((lps - start) @ way / (way @ way)).clip(0, 1)[..., None] * way
    return np.uint8((np.linalg.norm(lps - BALL, axis=-1) < 5) + 2 * (np.linalg.norm(lps - foot, axis=-1) < 2))


def reviewed(path):
    grid = load(path).geometry
    return review(path, labels_at(grid.to_world(np.moveaxis(np.indices(grid.shape), 0, -1))))


def origin_for(axes):
    return MIDDLE - (np.divide(SHAPE, 2) * SPACING) @ axes


@pytest.fixture(params=AXES)
def volume(request, tmp_path):
    axes = AXES[request.param]
    grid = Geometry.placed(SHAPE, SPACING, origin_for(axes), axes, "test")
    write_volume(tmp_path / "ct.nii.gz", np.zeros(SHAPE, np.int16), grid)
    return reviewed(tmp_path / "ct.nii.gz").scan.sources[0]


def assert_in_place(values, index_to_lps):
    lps = np.moveaxis(np.indices(values.shape), 0, -1) @ index_to_lps[:3, :3].T + index_to_lps[:3, 3]
    assert (values != labels_at(lps)).sum() < 0.01 * np.count_nonzero(values)


def test_nifti_and_slicers_nrrd(volume, export):
    nifti, seg = export(volume, "nifti", "nrrd").files
    image = nibabel.load(nifti)
    assert_in_place(np.asarray(image.dataobj), np.diag([-1, -1, 1, 1]) @ image.affine)
    values, header = nrrd.read(seg)
    assert header["space"] == "left-posterior-superior"
    assert_in_place(values, np.column_stack([header["space directions"].T, header["space origin"]]))
    named = [(header[f"Segment{n}_Name"], header[f"Segment{n}_LabelValue"]) for n in range(2)]
    assert (seg.name, named) == ("ct_mask.seg.nrrd", [("aorta", "1"), ("coronary", "2")])


def test_meshes_are_closed_and_face_outwards(volume, export):
    ball, rod = (trimesh.load(path) for path in export(volume, "stl").files)
    length = np.linalg.norm(ROD_ENDS[1] - ROD_ENDS[0])
    for mesh, middle, size in ((ball, BALL, 500 / 3), (rod, ROD_ENDS.mean(0), 4 * length + 32 / 3)):
        assert mesh.is_volume
        assert mesh.center_mass == pytest.approx(middle, abs=0.15)
        assert mesh.volume == pytest.approx(np.pi * size, rel=0.05)


def test_a_ragged_mask_gives_a_closed_mesh_too(tmp_path, export):
    write_volume(tmp_path / "ct.nrrd", np.zeros((12,) * 3, np.int16), Geometry((12,) * 3, (1.0, 0.5, 0.5)))
    review(tmp_path / "ct.nrrd", np.uint8(np.random.default_rng(0).random((12,) * 3) < 0.4) * 2)
    assert trimesh.load(export(tmp_path / "ct.nrrd", "stl").files[0]).is_watertight


def test_centrelines_have_radii(volume, export):
    reader = vtkXMLPolyDataReader()
    reader.SetFileName(str(export(volume, "vtp").files[0]))
    reader.Update()
    lines = reader.GetOutput()
    points, way = vtk_to_numpy(lines.GetPoints().GetData()), ROD_ENDS[1] - ROD_ENDS[0]
    assert (lines.GetNumberOfLines(), lines.GetFieldData().GetAbstractArray("SPACE").GetValue(0)) == (
        1,
        "LPS",
    )
    assert np.linalg.norm(np.cross(points - ROD_ENDS[0], way / np.linalg.norm(way)), axis=1).max() < 0.3
    assert np.median(vtk_to_numpy(lines.GetPointData().GetArray("Radius"))) == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize(("name", "tilt"), [("axial", 0), ("flipped", 0), ("oblique", 0), ("axial", 0.2)])
def test_a_ct_seg_lies_on_the_slices_that_it_refers_to(tmp_path, export, name, tilt):
    axes = AXES[name]
    positions = origin_for(axes) + np.outer(np.arange(SHAPE[0]) * SPACING[0], axes[0] + tilt * axes[1])
    tags = {"FrameOfReferenceUID": "1.2.9", "SliceThickness": 0.8}
    paths = write_ct(tmp_path / "ct", np.zeros(SHAPE), positions, (*axes[2], *axes[1]), SPACING[1:], **tags)
    reviewed(tmp_path / "ct")
    outcome = export(tmp_path / "ct", "seg")
    assert outcome.failures == []
    seg, sources = (
        pydicom.dcmread(outcome.files[0]),
        {one.SOPInstanceUID: one for one in map(pydicom.dcmread, paths)},
    )
    assert (seg.PatientName, seg.FrameOfReferenceUID) == (PATIENT, "1.2.9")
    assert seg.SeriesDescription == "Research use only. Mask not approved"
    assert [segment.SegmentLabel for segment in seg.SegmentSequence] == ["aorta", "coronary"]
    wrong, plane = 0, np.moveaxis(np.indices(SHAPE[1:]), 0, -1) * SPACING[1:] @ axes[1:]
    for pixels, frame in zip(seg.pixel_array, seg.PerFrameFunctionalGroupsSequence, strict=True):
        source = sources[frame.DerivationImageSequence[0].SourceImageSequence[0].ReferencedSOPInstanceUID]
        assert frame.PlanePositionSequence[0].ImagePositionPatient == source.ImagePositionPatient
        value = frame.SegmentIdentificationSequence[0].ReferencedSegmentNumber
        wrong += ((labels_at(plane + source.ImagePositionPatient) == value) != pixels).sum()
    assert wrong <= (0.1 if tilt else 0.002) * seg.pixel_array.sum()
    assert seg.pixel_array.sum() * SPACING.prod() == pytest.approx(790, rel=0.04)


@pytest.mark.parametrize("frames", [1, 3])
def test_x_ray_masks_and_their_seg_match_pixel_for_pixel(tmp_path, export, frames):
    mask = np.zeros((frames, 37, 50), np.uint8)
    mask[-1, 5:12, 8:45] = 255
    path = write_xray(tmp_path / "run.dcm", np.squeeze(mask // 2))
    review(path, np.squeeze(mask), {"extent": "tree", "frames": [2] if frames > 1 else None})
    outcome = export(path, "nifti", "nrrd", "tiff", "png", "seg")
    nifti, slicer, tiff, *pngs, seg_file = outcome.files
    assert outcome.failures == []
    for values in (nibabel.load(nifti).get_fdata().T, nrrd.read(slicer)[0].T, tifffile.imread(tiff)):
        assert np.array_equal(values.reshape(mask.shape), mask)
    assert np.array_equal([Image.open(png) for png in pngs], mask)
    seg, uid = highdicom.seg.segread(seg_file), pydicom.dcmread(path).SOPInstanceUID
    assert seg.SeriesDescription == "Research use only. Mask approved"
    assert np.array_equal(seg.pixel_array, mask[-1] > 0)
    source = seg.PerFrameFunctionalGroupsSequence[0].DerivationImageSequence[0].SourceImageSequence[0]
    assert (source.ReferencedSOPInstanceUID, source.get("ReferencedFrameNumber", 1)) == (uid, frames)


def test_what_a_case_cannot_have_is_said_and_costs_it_nothing_else(tmp_path, export):
    Image.new("L", (40, 40)).save(tmp_path / "a.png")
    review(tmp_path / "a.png", np.eye(40, dtype=np.uint8) * 255)
    outcome = export(tmp_path / "a.png", "seg", "stl", "png")
    assert [file.name for file in outcome.files] == ["a_mask.png"]
    assert ["must refer to DICOM" in outcome.failures[0], "needs a CT" in outcome.failures[1]] == [True] * 2


@pytest.mark.parametrize(
    "name", ["IM6", "coronary_cine_96_frames.dcm", "XA1_JLSL", "ct_enhanced.dcm", "ct_tilted_uneven"]
)
def test_real_files_get_a_seg(data, tmp_path, export, name):
    copy = tmp_path / name
    (shutil.copytree if (data / "files" / name).is_dir() else shutil.copy)(data / "files" / name, copy)
    mask = np.zeros(load(copy).shape, np.uint8)
    mask[..., 200:220, 100:300] = 2
    review(copy, mask)
    outcome = export(copy, "seg")
    assert outcome.failures == []
    assert highdicom.seg.segread(outcome.files[0]).pixel_array.any()
