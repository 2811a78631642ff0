import json
import os
import shutil
import threading

import numpy as np
import pytest
import tifffile
from PIL import Image
from support.dicom import PATIENT, write_ct, write_xray
from support.phantoms import ANISOTROPIC, FLAT, Faulty
from support.review import prediction, review, stroke

from napari_vesselseg import Geometry, Segmentation, VesselsegError
from napari_vesselseg.errors import ChoiceNeeded
from napari_vesselseg.io.volumes import write_volume
from napari_vesselseg.review.bulk import import_labels
from napari_vesselseg.review.calibration import from_catheter
from napari_vesselseg.review.record import Coverage
from napari_vesselseg.review.study import Study

PHANTOM = Faulty(FLAT)


@pytest.fixture
def folder(tmp_path):
    for name in ("a", "b", "deep/c"):
        write_xray(tmp_path / "cases" / name, PHANTOM.scan.pixels)
    return tmp_path / "cases"


def opened(path, index=0, **choices):
    return Study.open([path]).entries[index].open(**choices)


def edited(path, index=0, at=(20, 20), **choices):
    stored = opened(path, index, **choices)
    stroke(stored.document, at, 2)
    stored.save()
    stored.shelf.release()
    return stored


def test_looking_writes_nothing(folder):
    before = set(folder.rglob("*"))
    opened(folder).save()
    assert set(folder.rglob("*")) == before


@pytest.mark.parametrize("kind", ["frame", "cine", "volume"])
def test_everything_survives_a_move_with_its_sources(tmp_path, kind):
    phantom, place = Faulty(ANISOTROPIC if kind == "volume" else FLAT), tmp_path / "before"
    mask, covers = phantom.mask, Coverage(extent="major", frames=(1,), classes=("aorta",))
    if kind == "volume":
        write_ct(place / "heart", phantom.scan.pixels, SeriesInstanceUID="", StudyInstanceUID="")
    elif kind == "cine":
        write_xray(place / "run", np.stack([phantom.scan.pixels] * 3))
        mask = Segmentation(np.stack([mask.mask] * 3), "cine", FLAT)
    else:
        write_xray(place / "run", phantom.scan.pixels)
    stored = opened(place)
    old = stored.document
    old.set_prediction(prediction(mask), "major")
    stored.save()
    stroke(old, [20] * old.scan.geometry.ndim, 2, 1)
    old.set_threshold(0.3)
    old.decide("approved", "Рецензент", covers)
    old.set_note("=1+1 <b>")
    stored.save()
    stored.shelf.release()

    moved = shutil.move(place, tmp_path / "после move")
    again = opened(moved)
    new = again.document
    assert (new.basis, new.decision, new.note) == (old.basis, old.decision, old.note)
    for a, b in ((new.mask, old.mask), (new.marks, old.marks), (new.prediction.mask, old.prediction.mask)):
        assert np.array_equal(a, b)
    assert np.abs(new.prediction.probability - old.prediction.probability).max() < 1 / 255
    assert np.array_equal(new.prediction.probability > 0.5, old.prediction.probability > 0.5)
    assert len([path for path in again.folder.iterdir() if path.name != "lock"]) == 5
    assert PATIENT not in (again.folder / "case.json").read_text("utf-8")


def test_a_version_1_review_opens(folder):
    """Written out by hand, so that a change to the format cannot pass unnoticed."""
    shelf = folder / "vesselseg-study" / "a"
    shelf.mkdir(parents=True)
    Image.fromarray(PHANTOM.mask.mask).save(shelf / "mask-3.png")
    means = PHANTOM.scan.pixels.ravel()[::101][: 32 * 14].reshape(32, 14).mean(1)
    decision = {
        "verdict": "approved",
        "reviewer": "r",
        "time": "2027-01-04T10:42:00+01:00",
        "model": "bavt",
        "covers": {"extent": "tree"},
    }
    record = {
        "format_version": 2,
        "source": "a",
        "part": "",
        "kind": "frame",
        "shape": [200, 240],
        "fingerprint": means.tolist(),
    }
    record |= {
        "revision": 3,
        "files": {"mask": "mask-3.png"},
        "basis": {"classes": {"255": "vessel"}},
        "decision": decision,
        "note": "ok",
    }
    (shelf / "case.json").write_text(json.dumps(record))
    document = opened(folder).document
    assert np.array_equal(document.mask, PHANTOM.mask.mask)
    assert (document.decision.covers.extent, document.note) == ("tree", "ok")


def test_a_review_is_found_however_its_scan_is_opened(folder):
    edited(folder / "deep" / "c")
    assert [entry.status for entry in Study.open([folder]).entries] == ["new", "new", "in progress"]
    assert opened(folder / "deep").document.mask[20, 20]


def test_choices_are_remembered_and_each_series_has_its_own_review(tmp_path):
    for number in (2, 3):
        write_ct(tmp_path / "ct", np.full((6, 30, 30), number), prefix=f"s{number}", SeriesNumber=number)
    tifffile.imwrite(tmp_path / "stack.tif", np.zeros((5, 30, 30), np.uint8))
    edited(tmp_path, 0, (2, 9, 9), series="3")
    edited(tmp_path, 1, kind="cine")
    assert opened(tmp_path, 0).document.scan.pixels.max() == 3
    assert not opened(tmp_path, 0, series="2").document.mask.any()
    assert opened(tmp_path, 1).document.scan.kind == "cine"


def test_a_second_writer_is_refused_while_the_first_works_and_after(folder):
    first, second = opened(folder), opened(folder)
    stroke(first.document, (20, 20), 255)
    for cause in ("is working on it", "has changed it"):
        with pytest.raises(VesselsegError, match=cause):
            stroke(second.document, (40, 40), 255)
        first.save()
        first.shelf.release()
    assert not second.document.mask.any()
    assert edited(folder, at=(40, 40)).document.mask[20, 20]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no read-only folders")
def test_a_read_only_folder_is_left_as_it_is(folder):
    before = set(folder.rglob("*"))
    folder.chmod(0o555)
    assert edited(folder).on_spare_shelf
    assert opened(folder).document.mask[20, 20]
    assert set(folder.rglob("*")) == before
    folder.chmod(0o755)


def test_a_folder_that_cannot_be_written_loses_nothing(folder, home):
    (folder / "vesselseg-study").write_text("in the way, even for root")
    assert home in edited(folder).folder.parents
    again = opened(folder)
    assert again.on_spare_shelf
    assert again.document.mask[20, 20]
    (folder / "vesselseg-study").unlink()
    assert not edited(folder, at=(40, 40)).on_spare_shelf
    shutil.rmtree(home)
    assert opened(folder).document.mask[[20, 40], [20, 40]].all()


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda shelf: (shelf / "case.json").write_text("{"), "cannot be read"),
        (lambda shelf: (shelf / "case.json").write_text('{"format_version": 3}'), "later release"),
        (lambda shelf: (shelf / "mask-1.png").write_bytes(b"x"), "damaged"),
        (
            lambda shelf: write_xray(shelf.parents[1] / "a", PHANTOM.scan.pixels[::-1].copy()),
            "not the scan that was reviewed",
        ),
        (lambda shelf: (shelf.parents[1] / "a").unlink(), "source is missing"),
    ],
)
def test_harm_to_one_case_is_explained_and_spares_the_rest(folder, harm, cause):
    harm(edited(folder).folder)
    entries = {entry.name: entry for entry in Study.open([folder]).entries}
    with pytest.raises(VesselsegError, match=cause):
        entries["a"].open()
    assert entries["b"].open().document.scan.name == "b"


def test_imported_labels_never_replace_a_reviewers_work(folder, tmp_path):
    (tmp_path / "labels").mkdir()
    for name in ("a_gt", "b_gt", "other"):
        Image.fromarray(PHANTOM.truth.mask // 255).save(tmp_path / "labels" / f"{name}.png")
    edited(folder)
    skipped = import_labels(
        Study.open([folder]).entries, tmp_path / "labels", None, lambda _: None, threading.Event()
    )
    assert ["keeps its mask" in skipped[0], "no case has its name" in skipped[1]] == [True, True]
    assert opened(folder).document.mask[20, 20]
    assert np.array_equal(opened(folder, 1).document.mask, PHANTOM.truth.mask)


def test_one_valued_ct_labels_need_their_name(tmp_path):
    phantom = Faulty(ANISOTROPIC)
    for part, array in (
        ("images", phantom.scan.pixels),
        ("labels", (phantom.truth.mask == 2).astype(np.uint8)),
    ):
        (tmp_path / part).mkdir()
        write_volume(tmp_path / part / "1.nii.gz", array, ANISOTROPIC)
    (entry,) = Study.open([tmp_path]).entries
    with pytest.raises(ChoiceNeeded):
        import_labels([entry], tmp_path / "labels", None, lambda _: None, threading.Event())
    import_labels([entry], tmp_path / "labels", "coronary", lambda _: None, threading.Event())
    document = entry.open().document
    assert document.basis.classes == {2: "coronary"}
    assert np.array_equal(document.mask == 2, phantom.truth.mask == 2)


def test_a_version_1_review_opens_whole_and_then_remembers_a_calibration(tmp_path):
    Image.new("L", (40, 40), 9).save(path := tmp_path / "a.png")
    review(path, np.eye(40, dtype=np.uint8) * 255, {"extent": "tree"}, "seen")
    file = tmp_path / "vesselseg-study/a.png/case.json"
    old = {
        key: value
        for key, value in json.loads(file.read_text()).items()
        if key not in ("calibration", "markers")
    }
    file.write_text(json.dumps(old | {"format_version": 1}))
    stored = Study.open([path]).entries[0].open()
    assert (stored.document.note, stored.document.approves(), stored.is_saved) == ("seen", True, True)
    stored.document.calibrate(from_catheter(stored.document.file_geometry, np.zeros(2), np.array([6, 8]), 6))
    stored.save()
    again = Study.open([path]).entries[0].open()
    assert (again.record.format_version, again.document.approves(), again.is_saved) == (2, True, True)
    assert again.document.scan.geometry == Geometry((40, 40), (0.2, 0.2), "6 F catheter, 10.0 px wide")
