import nibabel
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from PIL import Image
from scipy.spatial.transform import Rotation
from support.volumes import AXIS_ORDERS, stored_as

from napari_vesselseg import Geometry, Scan, Segmentation, VesselsegError, load, load_mask, save_mask
from napari_vesselseg.errors import ChoiceNeeded
from napari_vesselseg.io.volumes import write_volume

RANDOM = np.random.default_rng(0)
GREY = RANDOM.integers(0, 256, (40, 50), np.uint8)
STACK = RANDOM.integers(0, 256, (5, 40, 50), np.uint8)
VOLUME = RANDOM.integers(-1000, 1000, (14, 15, 16), np.int16)
OBLIQUE = Geometry.placed(
    VOLUME.shape, (2, 1, 0.5), (10, -20, 30), Rotation.from_rotvec([0.2, 0.3, 0.1]).as_matrix(), ""
)
BAR = np.zeros((40, 50), np.uint8)
BAR[10:20, 5:45] = 1


def file_to_lps(path):
    """By libraries that share no code with ITK. Their arrays have the fastest axis first."""
    if path.name.endswith(".nrrd"):
        header = nrrd.read_header(str(path))
        return np.column_stack([header["space directions"].T[:, ::-1], header["space origin"]])
    return (np.diag([-1, -1, 1]) @ nibabel.load(path).affine[:3])[:, [2, 1, 0, 3]]


@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd", ".mha"])
def test_all_48_axis_orders_keep_their_place_through_load_and_save(tmp_path, suffix):
    for order, signs in AXIS_ORDERS:
        values, grid = stored_as(VOLUME, OBLIQUE, order, signs)
        write_volume(tmp_path / f"ct{suffix}", values, grid)
        scan = load(tmp_path / f"ct{suffix}")
        assert np.array_equal(scan.pixels, values)
        mask = Segmentation((values > 0).astype(np.uint8), "volume", scan.geometry)
        (saved,) = save_mask(tmp_path / f"mask{suffix.replace('mha', 'nii')}", mask, scan, overwrite=True)
        assert file_to_lps(saved) == pytest.approx(grid.voxel_to_world[:3], abs=1e-4)
        assert np.array_equal(load_mask(saved).mask, mask.mask)


def test_a_4d_nifti_needs_a_phase(tmp_path):
    nibabel.Nifti1Image(np.stack([VOLUME.T, VOLUME.T + 1], -1), np.diag([-0.5, -1, 2, 1])).to_filename(
        tmp_path / "a.nii"
    )
    with pytest.raises(ChoiceNeeded):
        load(tmp_path / "a.nii")
    scan = load(tmp_path / "a.nii", series=2)
    assert scan.spacing_mm == (2, 1, 0.5)
    assert np.array_equal(scan.pixels, VOLUME + 1)


def test_a_sheared_grid_is_refused_not_straightened(tmp_path):
    affine = np.diag([0.5, 0.6, 2, 1])
    affine[1, 2] = 0.7
    for code in (0, 1):
        image = nibabel.Nifti1Image(VOLUME.T, affine)
        image.set_qform(affine, code)
        image.set_sform(affine, 1)
        image.to_filename(tmp_path / f"{code}.nii")
    nrrd.write(str(tmp_path / "a.nrrd"), VOLUME.T, {"space": "LPS", "space directions": affine[:3, :3].T})
    for name in ("0.nii", "1.nii", "a.nrrd"):
        with pytest.raises(VesselsegError, match="sheared"):
            load(tmp_path / name)


def test_an_nrrd_that_states_no_spacing_is_uncalibrated(tmp_path):
    nrrd.write(str(tmp_path / "a.nrrd"), VOLUME.T)
    assert load(tmp_path / "a.nrrd").spacing_mm is None


def test_a_one_slice_nifti_with_unit_spacing_is_an_uncalibrated_frame(tmp_path):
    sitk.WriteImage(sitk.GetImageFromArray(GREY[None]), tmp_path / "a.nii.gz")
    scan = load(tmp_path / "a.nii.gz")
    assert (scan.kind, scan.shape, scan.spacing_mm) == ("frame", GREY.shape, None)


@pytest.mark.parametrize(
    "name",
    [
        "L.png",
        "LA.png",
        "RGB.png",
        "RGBA.png",
        "P.png",
        "L.pgm",
        "L.bmp",
        "RGB.bmp",
        "L.tif",
        "RGBA.tiff",
        "P.tif",
        "L.PNG",
    ],
)
def test_grey_is_the_same_in_every_picture_format(tmp_path, name):
    Image.fromarray(GREY).convert(name.split(".")[0]).save(
        tmp_path / name, dpi=(300, 300), compression="tiff_lzw"
    )
    scan = load(tmp_path / name)
    assert (scan.kind, scan.spacing_mm) == ("frame", None)
    assert np.array_equal(scan.pixels, GREY)


@pytest.mark.parametrize("name", ["a.png", "a.pgm", "a.tif"])
def test_sixteen_bits_are_kept(tmp_path, name):
    Image.fromarray(GREY.astype(np.uint16) * 200).save(tmp_path / name)
    assert np.array_equal(load(tmp_path / name).pixels, GREY.astype(np.uint16) * 200)


def test_a_white_is_zero_tiff_is_turned_round(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", 255 - GREY, photometric="miniswhite")
    assert np.array_equal(load(tmp_path / "a.tif").pixels, GREY)


@pytest.mark.parametrize("writer", ["plain", "imagej", "pages", "pillow"])
def test_a_stack_that_could_be_either_needs_a_kind(tmp_path, writer):
    path = tmp_path / "a.tif"
    if writer == "pages":
        for frame in STACK:
            tifffile.imwrite(path, frame, append=True)
    elif writer == "pillow":
        Image.fromarray(STACK[0]).save(path, save_all=True, append_images=map(Image.fromarray, STACK[1:]))
    else:
        tifffile.imwrite(
            path, STACK, imagej=writer == "imagej", metadata={"axes": "ZYX"} if writer == "imagej" else {}
        )
    with pytest.raises(ChoiceNeeded, match="--kind"):
        load(path)
    assert np.array_equal(load(path, kind="cine").pixels, STACK)
    assert load(path, kind="volume").geometry.shape == STACK.shape


def test_ome_headers_give_kind_spacing_and_rate(tmp_path):
    sizes = {"PhysicalSizeX": 300, "PhysicalSizeY": 400, "PhysicalSizeZ": 0.5, "PhysicalSizeZUnit": "mm"}
    tifffile.imwrite(tmp_path / "z.ome.tif", STACK, metadata={"axes": "ZYX", **sizes})
    tifffile.imwrite(tmp_path / "t.ome.tif", STACK, metadata={"axes": "TYX", "TimeIncrement": 0.04})
    volume, cine = load(tmp_path / "z.ome.tif"), load(tmp_path / "t.ome.tif")
    assert (volume.name, volume.kind, volume.spacing_mm) == ("z", "volume", pytest.approx((0.5, 0.4, 0.3)))
    assert (cine.kind, cine.spacing_mm, cine.frames_per_second) == ("cine", None, 25)


@pytest.mark.parametrize(
    "name", ["a.nii", "a.nii.gz", "a.nrrd", "a.mha", "a.tif", "a.ome.tif", "a.png", "a.jpg", "a.bmp", "a.pgm"]
)
@pytest.mark.parametrize("kept", [0, 0.01, 0.6, 0.9])
def test_a_truncated_file_gets_one_sentence(tmp_path, capfd, name, kept):
    path = tmp_path / name
    if "tif" in name:
        tifffile.imwrite(path, STACK, compression="zlib")
    elif name[2:] in ("png", "jpg", "bmp", "pgm"):
        Image.fromarray(GREY).save(path)
    else:
        write_volume(path, VOLUME, OBLIQUE)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(VesselsegError, match=f"{name}: the file is (empty|cut short)"):
        load(path, kind="volume")


def test_unsupported_missing_and_oversized_files(tmp_path):
    (tmp_path / "a.docx").write_text("words")
    (tmp_path / "huge.mha").write_text(
        "NDims = 3\nDimSize = 5000 5000 5000\nElementType = MET_SHORT\nElementDataFile = LOCAL\n"
    )
    for name, cause in {
        "a.docx": "not supported",
        "none.png": "no such file",
        "huge.mha": "past the limit",
    }.items():
        with pytest.raises(VesselsegError, match=cause):
            load(tmp_path / name)


def test_nan_is_replaced_and_noted(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.where(BAR, np.nan, GREY + 5.0))
    scan = load(tmp_path / "a.tif")
    assert (scan.pixels[BAR > 0] == 5).all()
    assert "no number" in scan.notes[0]


MASKS = {
    "ones.png": BAR,
    "white.png": BAR * 255,
    "bits.png": BAR > 0,
    "deep.png": BAR.astype(np.uint16) * 65535,
    "red.png": np.dstack([BAR * 255, 0 * BAR, 0 * BAR]),
    "black on clear.png": np.dstack([0 * BAR] * 3 + [BAR * 255]),
    "lossy.jpg": BAR * 255,
    "float.tif": BAR.astype(np.float32),
    "white.pgm": BAR * 255,
    "smoothed.png": np.where(BAR, 255, np.roll(BAR, 1, 0) * 64).astype(np.uint8),
}


@pytest.mark.parametrize("name", MASKS)
def test_masks_as_people_save_them(tmp_path, name):
    Image.fromarray(MASKS[name]).save(tmp_path / name)
    assert np.array_equal(load_mask(tmp_path / name).mask > 0, BAR)


def test_a_palette_mask_keeps_its_classes(tmp_path):
    picture = Image.fromarray(BAR * 2)
    picture.putpalette([0, 0, 0, 255, 0, 0, 0, 255, 0])
    picture.save(tmp_path / "a.png")
    assert np.array_equal(load_mask(tmp_path / "a.png").mask, BAR * 2)


def test_classes_spread_over_the_greys_stay_classes(tmp_path):
    classes = BAR * 128 + np.roll(BAR, 20, 0) * 255
    Image.fromarray(classes).save(tmp_path / "a.png")
    assert np.array_equal(load_mask(tmp_path / "a.png").mask, classes)


def test_a_scan_is_not_taken_for_a_mask(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.png")
    with pytest.raises(VesselsegError, match="too many values"):
        load_mask(tmp_path / "a.png")


def test_a_cine_mask_opens_as_a_cine(tmp_path):
    grid = Geometry((40, 50), (0.3, 0.2), "test")
    mask = np.stack([BAR * 255] * 3)
    save_mask(tmp_path / "a.tif", Segmentation(mask, "cine", grid), Scan(mask, "cine", grid))
    again = load_mask(tmp_path / "a.tif")
    assert (again.kind, again.geometry.spacing_mm) == ("cine", (0.3, 0.2))
    assert np.array_equal(again.mask, mask)


def test_saving_never_replaces_the_source(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.png")
    scan = load(tmp_path / "a.png")
    with pytest.raises(VesselsegError, match="source file"):
        save_mask(tmp_path / "a.png", Segmentation(BAR, "frame", scan.geometry), scan, overwrite=True)
    assert np.array_equal(load(tmp_path / "a.png").pixels, GREY)
