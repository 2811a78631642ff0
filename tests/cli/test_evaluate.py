import csv
import json

import numpy as np
import pytest
import tifffile
from PIL import Image

BAR = np.zeros((20, 20), np.uint8)
BAR[5:9, 2:18] = 255


@pytest.fixture
def folders(tmp_path):
    for folder, masks in {
        "ours": {"=1+1": BAR, "b": 0 * BAR},
        "theirs": {"=1+1_gt": np.roll(BAR, 1, 0) // 255, "b_gt": 0 * BAR},
    }.items():
        (tmp_path / folder).mkdir()
        for name, mask in masks.items():
            Image.fromarray(mask).save(tmp_path / folder / f"{name}.png")
    return tmp_path / "ours", tmp_path / "theirs"


def test_folders_give_json_a_table_and_csv(vesselseg, folders, tmp_path):
    tifffile.imwrite(folders[0] / "=1+1_probabilities.tif", np.roll(BAR, 1, 0).astype(np.float32) / 255)
    result = json.loads(vesselseg("evaluate", *folders, "--json", "--csv", tmp_path / "scores.csv").out)
    assert (result["unit"], result["mean"]["dice"], result["mean"]["auc"]) == ("px", 0.75, 1)
    assert {name: scores["dice"] for name, scores in result["cases"].items()} == {"=1+1": 0.75, "b": None}
    rows = csv.DictReader((tmp_path / "scores.csv").read_text("utf-8-sig").splitlines())
    assert [(row["case"], row["dice"]) for row in rows] == [("'=1+1", "0.75"), ("b", ""), ("mean", "0.75")]
    assert vesselseg("evaluate", *folders).out.splitlines()[-1].split()[:3] == ["mean", "px", "0.7500"]
    assert "--overwrite" in vesselseg("evaluate", *folders, "--csv", tmp_path / "scores.csv").err


def test_an_unpaired_file_is_an_error(vesselseg, folders):
    (folders[1] / "b_gt.png").unlink()
    result = vesselseg("evaluate", *folders, "--json")
    assert (result.code, result.out) == (1, "")
    assert "b.png: it has no partner" in result.err


def test_the_other_cases_finish_past_a_bad_one(vesselseg, folders):
    Image.fromarray(BAR[:10]).save(folders[1] / "b_gt.png")
    result = vesselseg("evaluate", *folders, "--json")
    assert (result.code, list(json.loads(result.out)["cases"])) == (1, ["=1+1"])
    assert "it is 10 x 20, not 20 x 20" in result.err
