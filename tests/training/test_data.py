import json

import numpy as np
import pytest
from support.phantoms import ANISOTROPIC, drawn, tube
from support.review import prediction, stroke
from support.training import TINY_BAVT, frame, frames_in, save, volume
from vesselseg_training.data.cache import Cache, Item
from vesselseg_training.data.checks import fits
from vesselseg_training.data.coverage import ct_codes
from vesselseg_training.data.examples import Labelled, content_of
from vesselseg_training.data.intake import Intake
from vesselseg_training.data.layouts import Wanted, find_examples
from vesselseg_training.data.patients import is_held_out, read_patients
from vesselseg_training.patches.frames import Frames
from vesselseg_training.patches.stream import Stream
from vesselseg_training.recipe import Augment

from napari_vesselseg import VesselsegError, load
from napari_vesselseg.io.files import write_array
from napari_vesselseg.models.card import BavtSpec
from napari_vesselseg.review.record import Coverage
from napari_vesselseg.review.study import Study

XRAY, CT, SPEC = Wanted(is_ct=False), Wanted(is_ct=True), BavtSpec(**TINY_BAVT)


def taken(folder, wanted=XRAY, share=0.5, seen=()):
    intake = Intake(Cache(folder.parent / "cache"), "x", SPEC, share, seen)
    intake.take(find_examples(folder, wanted))
    return intake


@pytest.mark.parametrize(
    ("image", "label"),
    [
        ("images/{}.png", "labels/{}.png"),
        ("Images/{}.png", "masks/{}_mask.png"),
        ("imagesTr/{}_0000.png", "labelsTr/{}.png"),
        ("Database_134_Angiograms/{}.pgm", "Database_134_Angiograms/{}_gt.pgm"),
    ],
)
def test_layouts_of_frames(tmp_path, image, label):
    for seed in (1, 2, 10):
        for pattern, array in zip((image, label), frame(seed), strict=True):
            save(tmp_path / pattern.format(seed), array)
    examples = find_examples(tmp_path, XRAY)
    assert [example.name for example in examples] == ["1", "2", "10"]
    (case,) = examples[2].read()
    assert np.array_equal(case.mask, frame(10)[1])
    assert case.covers == ("tree",)


@pytest.mark.parametrize(
    ("image", "label"),
    [
        ("Normal/CTCA/Normal_{}.nrrd", "Normal/Annotations/Normal_{}.nrrd"),
        ("Train/{}.nrrd", "Train_Masks/{}.nrrd"),
        ("1-200/{}.img.nii.gz", "1-200/{}.label.nii.gz"),
        ("100{}/img.nii.gz", "100{}/label.nii.gz"),
        ("imagesTr/heart_{}_0000.nii.gz", "labelsTr/heart_{}.nii.gz"),
    ],
)
def test_public_ct_layouts_say_that_1_is_coronary(tmp_path, image, label):
    (tmp_path / "dataset.json").write_text('{"labels": {"background": 0, "Coronary artery": 1}}')
    for seed in (1, 2):
        hu, mask = volume(seed)
        save(tmp_path / image.format(seed), hu)
        save(tmp_path / label.format(seed), (mask == 2).astype(np.uint8))
    _, example = find_examples(tmp_path, CT)
    (case,) = example.read()
    assert case.covers == ("coronary",)
    assert np.array_equal(case.mask, (mask == 2) * 2)


def test_a_ct_label_of_only_1_needs_its_meaning(tmp_path):
    hu, mask = volume(0)
    save(tmp_path / "images/a.nii.gz", hu)
    save(tmp_path / "labels/a.nii.gz", (mask == 1).astype(np.uint8))
    with pytest.raises(VesselsegError, match="--labels"):
        find_examples(tmp_path, CT)[0].read()
    assert find_examples(tmp_path, Wanted(True, labels="aorta"))[0].read()[0].covers == ("aorta",)


def test_arcade_polygons_are_named_by_segment_and_not_by_id(tmp_path):
    split = tmp_path / "syntax/train"
    save(split / "images/1.png", frame(0)[0])
    coco = {
        "images": [{"id": 5, "file_name": "1.png", "height": 64, "width": 64}],
        "categories": [{"id": 3, "name": "9a"}, {"id": 26, "name": "stenosis"}],
        "annotations": [
            {"image_id": 5, "category_id": 3, "segmentation": [[10, 20, 29, 20, 29, 24, 10, 24]]},
            {"image_id": 5, "category_id": 26, "segmentation": [[0, 0, 9, 0, 9, 9]]},
        ],
    }
    (split / "annotations").mkdir()
    (split / "annotations/train.json").write_text(json.dumps(coco))
    (case,) = find_examples(tmp_path, XRAY)[0].read()
    assert (case.mask[20:25, 10:30] == 10).all()
    assert (np.count_nonzero(case.mask), case.covers) == (100, ("major", "segments"))


def test_a_study_gives_only_what_was_approved(tmp_path, cine):
    scan, truth = cine
    for name in "ab":
        write_array(tmp_path / f"{name}.tif", scan.pixels, "cine", scan.geometry)
    for entry, approve in zip(Study.open([tmp_path]).entries, (True, False), strict=True):
        stored = entry.open(kind="cine")
        stored.document.set_prediction(prediction(truth), "tree")
        stroke(stored.document, (400, 30), 255, frame=3)
        if approve:
            stored.document.decide("approved", "reviewer", Coverage(extent="tree", frames=(2, 3)))
        stored.save()
    (example,) = find_examples(tmp_path, XRAY)
    second, third = example.read()
    assert np.array_equal(third.scan.pixels, scan.pixels[3])
    assert (second.marks.any(), third.marks.any(), second.content) == (False, True, third.content)
    with pytest.raises(VesselsegError, match="no labelled or approved case"):
        find_examples(tmp_path, Wanted(False, "major"))


def test_bad_labels_are_named(tmp_path):
    folder = frames_in(tmp_path / "set", range(6))
    (folder / "labels/case1.png").unlink()
    with pytest.raises(VesselsegError, match=r"case1\.png: its label is missing"):
        find_examples(folder, XRAY)
    save(folder / "labels/case1.png", np.zeros((64, 64), np.uint8))
    save(folder / "labels/case2.png", frame(2)[1][:50])
    with pytest.raises(VesselsegError, match=r"case1\.png: the label is empty.*case2\.png \(it is 50 x 64"):
        taken(folder)
    frames_in(folder, [1, 2], labels_of=lambda seed: 1)
    intake = taken(folder)
    assert len(intake.items) == 5
    assert "case2: its label does not lie on the vessels" in intake.notes[0]


def test_real_labels_fit_their_images_and_shuffled_ones_do_not(data):
    cases = [example.read()[0] for example in find_examples(data / "angiograms/dca1/train", XRAY)]
    assert all(fits(case.scan.pixels, case.mask) for case in cases)
    assert sum(fits(a.scan.pixels, b.mask) for a, b in zip(cases, cases[1:] + cases[:1], strict=True)) < 4


def test_the_split_follows_content_and_not_names_formats_or_company(tmp_path):
    first = taken(frames_in(tmp_path / "a/set", range(12)))
    for seed in range(4, 16):
        save(tmp_path / f"b/set/images/other{99 - seed}.tif", frame(seed)[0].astype(np.uint16))
        save(tmp_path / f"b/set/labels/other{99 - seed}.png", frame(seed)[1])
    ours, theirs = ({i.content: i.held_out for i in one.items} for one in (first, taken(tmp_path / "b/set")))
    shared = ours.keys() & theirs.keys()
    assert len(shared) == 8
    assert {ours[content] for content in shared} == {True, False}
    assert all(ours[content] == theirs[content] for content in shared)
    assert np.mean([is_held_out(str(n), "", 0.25) for n in range(4000)]) == pytest.approx(0.25, abs=0.02)


def test_a_table_keeps_patients_whole_and_what_an_ancestor_saw_is_never_held_out(tmp_path):
    folder = frames_in(tmp_path / "set", range(12))
    (folder / "patients.csv").write_text(
        "case,patient\n" + "".join(f"case{n},p{n // 2}\n" for n in range(12))
    )
    sides = {(one.patient, item.held_out) for item, one in taken(folder).items.items()}
    assert len(sides) == 6
    patient = int(next(patient for patient, held_out in sorted(sides) if held_out)[1:])
    later = taken(folder, seen={content_of(frame(2 * patient)[0])})
    assert [item.held_out for item, one in later.items.items() if one.patient == f"p{patient}"] == [False]


@pytest.mark.parametrize(
    "text",
    [
        "case,patient\na,1\nb,2\n",
        "\ufeffMy cases\r\n\r\nPatient ID;Case;note\r\n1;A.png;x\r\n;;\r\n 2 ;b\r\n",
        'case\tpatient\n"a"\t1\nb\t2',
    ],
)
def test_patient_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert read_patients(tmp_path / "t.csv") == {"a": "1", "b": "2"}


def test_a_label_of_the_ascending_aorta_says_nothing_of_the_descending():
    ascending = drawn(ANISOTROPIC, tube(6, (10, 12, 30), (30, 12, 30)))
    descending = drawn(ANISOTROPIC, tube(6, (0, 45, 30), (55, 45, 30)))
    atrium = drawn(ANISOTROPIC, tube(3, (20, 12, 48), (25, 12, 48)))
    mask, parent = ascending.astype(np.uint8), (descending | atrium).astype(np.uint8)
    codes = ct_codes(mask, ("aorta",), ANISOTROPIC, whole_aorta=False)
    assert [set(codes[part]) for part in (ascending, descending, atrium)] == [{1}, {4 + 8}, {8}]
    kept = ct_codes(mask, ("aorta",), ANISOTROPIC, whole_aorta=False, parent=parent)
    assert np.array_equal(kept, ascending | descending)
    approved = ct_codes(mask, ("aorta",), ANISOTROPIC, whole_aorta=True, parent=parent)
    assert np.array_equal(approved, ascending)


def test_augmented_labels_stay_on_their_vessels_and_cover_their_own_output(tmp_path):
    intake = taken(frames_in(tmp_path / "set", range(4)), Wanted(False, "major"), share=0)
    augment = Augment(rotation_deg=90, zoom=(1, 1.5), flip=0.5, elastic=1, clahe=0.5, gamma=(0.8, 1.2))
    batch = Stream([Frames(intake.cache, list(intake.items), SPEC, augment)], [1], 12, seed=0)[0, 32]
    assert batch.known.float().mean((0, 2, 3)).tolist() == [0, 1]
    assert (batch.names == -1).all()
    image, truth = batch.image[:, 0], batch.truth[:, 1]
    assert image[truth > 0.9].mean() < -2 < 0 < image[truth == 0].mean()


def test_a_narrowing_thins_one_stretch_of_the_image_and_of_its_label(tmp_path):
    mask, spec = np.zeros((256, 256), np.uint8), SPEC.model_copy(update={"size_px": 256})
    mask[122:134] = 1
    save(tmp_path / "band.png", 200 - 100 * mask)
    cache, item = Cache(tmp_path / "cache"), Item("band", ("tree",), "", held_out=False)
    cache.add(item.key, Labelled(load(tmp_path / "band.png"), mask, item.covers, ""), spec, None)
    batch = Stream([Frames(cache, [item], spec, Augment(narrowed=1))], [1], 8, seed=0)[0, None]
    for image, truth in zip(batch.image[:, 0].numpy(), batch.truth[:, 0].float().numpy(), strict=True):
        widths = truth.sum(0)
        assert np.median(widths) == pytest.approx(12, abs=0.1)
        assert 0.1 * 12 < widths.min() < 0.85 * 12
        assert np.corrcoef(image.ravel(), truth.ravel())[0, 1] < -0.95


def test_a_stream_keeps_its_shares_and_shows_each_case_once_a_round():
    class Numbers(list):
        def cut(self, index, side, random):
            return self[index]

    stream = Stream([Numbers(range(30)), Numbers(range(100, 110))], [3, 1], 1, seed=0)
    shown = [stream._patch(number, None) for number in range(400)]
    first = [number for number in shown if number < 100]
    assert len(first) == pytest.approx(300, abs=3)
    assert sorted(first[:30]) == sorted(first[30:60]) == list(range(30))
