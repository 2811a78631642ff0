import numpy as np
import pytest
from PIL import Image
from pydicom.fileset import FileSet
from support.dicom import write_ct, write_xray

from napari_vesselseg import VesselsegError, load
from napari_vesselseg.io.cases import find_cases

FRAME = np.zeros((8, 8), np.uint8)
HU = np.zeros((3, 8, 8))


def names(*paths, **options):
    return [case.name for case in find_cases(paths, **options)]


def pictures(folder, *files):
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(FRAME).save(folder / file)


def test_dotted_uids_keep_their_last_part_and_numbers_sort_naturally(tmp_path):
    for name in ("1.2.840.10", "1.2.840.9.dcm"):
        write_xray(tmp_path / name, FRAME)
    assert names(tmp_path) == ["1.2.840.9", "1.2.840.10"]


def test_clashes_are_told_apart_by_path_then_extension(tmp_path):
    for disc in ("disc1", "disc2"):
        write_xray(tmp_path / disc / "IM1", FRAME)
    pictures(tmp_path, "x.png", "x.bmp")
    assert names(tmp_path) == ["disc1_IM1", "disc2_IM1", "x_bmp", "x_png"]


def test_masks_hidden_files_and_the_output_folder_are_not_cases(tmp_path):
    pictures(tmp_path, "1.pgm", "1_gt.pgm", "._1.pgm", "out/1.png")
    assert names(tmp_path, skip=tmp_path / "out") == ["1"]


def test_a_disc_opens_as_its_runs(tmp_path):
    disc = FileSet()
    for number in (1, 2):
        tags = {
            "StudyDate": "20200101",
            "StudyTime": "1200",
            "StudyID": "1",
            "SeriesNumber": 1,
            "InstanceNumber": number,
        }
        disc.add(write_xray(tmp_path / "run.dcm", np.stack([FRAME] * 2), **tags))
    disc.write(tmp_path / "disc")
    pictures(tmp_path, "disc/VIEWER/logo.png")
    assert names(tmp_path / "disc") == names(tmp_path / "disc" / "DICOMDIR") == ["IM000000", "IM000001"]
    with pytest.raises(VesselsegError, match="holds 2 cases"):
        load(tmp_path / "disc")


def test_each_ct_study_is_one_case_however_it_is_given(tmp_path):
    first = write_ct(tmp_path / "anna", HU)
    write_ct(tmp_path / "bert", HU, StudyInstanceUID="1.5")
    assert names(tmp_path) == ["anna", "bert"]
    assert names(*first) == ["anna"]


def test_a_bad_input_is_a_case_with_a_problem(tmp_path):
    pictures(tmp_path, "good.png")
    (tmp_path / "empty").mkdir()
    cases = find_cases([tmp_path / "gone.png", tmp_path / "empty", tmp_path / "good.png"])
    assert [bool(case.problem) for case in cases] == [True, True, False]
