"""The tables, the report and the data set."""

import csv
import json
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image
from support.dicom import write_xray
from support.narrowings import Narrowing
from support.phantoms import scan_of
from support.review import review
from vesselseg_training.data.layouts import Wanted, find_examples

from napari_vesselseg import VesselsegError, measure
from napari_vesselseg.io.volumes import write_volume
from napari_vesselseg.review.record import Calibration

NOTES = "=1+1", "<script>alert(1)</script> seen with Mr SECRET"


@pytest.fixture
def study(tmp_path):
    """An approved, calibrated X-ray; an unapproved one with an empty list; a new one; an approved CT."""
    folder, flat, solid = tmp_path / "study", Narrowing(1, (0.2, 0.2)), Narrowing(1, (0.5, 0.4, 0.4))
    pixels, typed = (
        scan_of(flat.mask.geometry, flat.tube).pixels,
        Calibration(spacing_mm=(0.2, 0.2), source="typed"),
    )
    review(write_xray(folder / "a_Secret.dcm", pixels), flat.mask.mask, {"extent": "tree"}, NOTES[0], typed)
    review(
        write_xray(folder / "b.dcm", pixels),
        np.pad(np.full((4, 200), 255, np.uint8), ((123,) * 2, (25,) * 2)),
        note=NOTES[1],
    )
    write_xray(folder / "c.dcm", pixels)
    write_volume(folder / "d.nii.gz", scan_of(solid.mask.geometry, solid.tube).pixels, solid.mask.geometry)
    review(folder / "d.nii.gz", solid.mask.mask, {"classes": ["coronary"]})
    return folder


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_the_table_has_the_numbers_of_measure_and_keeps_notes_as_text(study, export):
    findings, branches = (
        list(csv.DictReader(f.read_text("utf-8-sig").splitlines())) for f in export(study, "csv").files
    )
    first, second, ct = (next(row for row in findings if row["case"] == number) for number in "124")
    (lesion,) = measure(Narrowing(1, (0.2, 0.2)).mask.mask, study / "a_Secret.dcm")["lesions"]
    assert [float(first[key]) for key in ("stenosis_percent", "length")] == [
        lesion["stenosis_percent"],
        lesion["length"],
    ]
    assert (first["name"], first["unit"], first["calibration"]) == ("a_[patient]", "mm", "typed")
    assert (first["note"], first["notice"]) == ("'=1+1", "Research use only. Mask approved")
    assert (second["finding"], second["unit"]) == ("narrowings: none found in the segmented vessels", "px")
    assert second["notice"] == (
        "Research use only. Mask not approved. "
        "In a model's own mask, a tight narrowing is often tighter than its range"
    )
    assert "not validated on real scans" in ct["notice"]
    assert [row["case"] for row in branches] == list("124")


def test_the_report_is_one_file_that_names_no_patient_and_runs_nothing(study, export):
    (report,) = export(study, "report").files
    page = Page(report)
    assert "script" not in page.tags
    assert (page.tags.count("img"), page.tags.count("svg"), page.tags.count("image")) == (4, 2, 1)
    for words in (
        "=1+1",
        "<script>alert(1)</script>",
        "Case 4: CT",
        "Mask not approved",
        "reviewer, who approved",
    ):
        assert words in page.text
    assert "none found in the segmented vessels" in page.text
    assert not any(word in page.text.lower() for word in ("secret", "normal", ".dcm"))


def test_pictures_can_be_withheld_and_the_rest_are_previewed(study, export, tmp_path):
    files = export(study, "report", "nnunet", withheld=frozenset({1, 2}), sheets=True).files
    assert Page(tmp_path / "out/report.html").tags.count("img") == 2
    assert {file.relative_to(tmp_path / "out").parts[0] for file in files} == {
        "report.html",
        "Dataset505_CTCoronary",
        "preview-1.jpg",
    }


def test_approved_cases_make_data_sets_that_can_be_trained_on(study, export, tmp_path):
    assert export(study, "nnunet").failures == []
    frames, volumes = sorted((tmp_path / "out").iterdir())
    labels = np.array(Image.open(frames / "labelsTr/case_0001.png"))
    assert np.array_equal(labels, Narrowing(1, (0.2, 0.2)).mask.mask // 255)
    description = json.loads((volumes / "dataset.json").read_text())
    assert (description["labels"], description["numTraining"]) == ({"background": 0, "coronary": 1}, 1)
    (example,) = find_examples(volumes, Wanted(is_ct=True))
    assert (example.name, example.read()[0].mask.max()) == ("case_0004", 2)


def test_an_export_replaces_nothing_unasked_and_then_leaves_no_withdrawn_case(study, export, tmp_path):
    export(study, "csv", "nnunet")
    with pytest.raises(VesselsegError, match="exists"):
        export(study, "csv")
    mask = review(study / "a_Secret.dcm", np.eye(250, dtype=np.uint8)).mask
    review(study / "b.dcm", mask, {"extent": "tree"})
    assert export(study, "nnunet", overwrite=True).failures == []
    assert [path.name for path in (tmp_path / "out").glob("*Tree/labelsTr/*")] == ["case_0002.png"]
    export(study, "nnunet", overwrite=True, withheld=frozenset({2}))
    assert list((tmp_path / "out").glob("*Tree/*Tr/*")) == []
