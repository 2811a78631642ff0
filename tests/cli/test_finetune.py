import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from support.training import TINY_BAVT, frame, frames_in, run_here, save, tiny
from vesselseg_training.data.examples import content_of
from vesselseg_training.data.patients import is_held_out

from napari_vesselseg import evaluate, load, segment
from napari_vesselseg.models.card import BavtSpec, ModelCard, read_card
from napari_vesselseg.models.files import build, save_model


@pytest.fixture
def untrained(tmp_path):
    import torch

    torch.manual_seed(0)
    spec = BavtSpec(**TINY_BAVT)
    card = ModelCard(name="tiny", summary="", architecture=spec, training="", terms="")
    save_model(tmp_path / "tiny.safetensors", build(spec), card)
    return tmp_path / "tiny.safetensors"


def seeds(held_out, trained):
    sides = {seed: is_held_out(None, content_of(frame(seed)[0]), 0.25) for seed in range(60)}
    return [s for s in sides if sides[s]][:held_out] + [s for s in sides if not sides[s]][:trained]


def test_a_better_model_is_written_and_keeps_its_other_outputs(vesselseg, tmp_path, untrained):
    data, new = frames_in(tmp_path / "Jane Doe", seeds(5, 8)), tmp_path / "new.safetensors"
    options = "--model", untrained, "--steps", 100, "--pictures", tmp_path / "pictures", "--json"
    ended = vesselseg("finetune", data, "-o", new, *options)
    report = json.loads(ended.out)
    assert (ended.code, report["verdict"], report["trained_cases"]) == (0, "better", 8)
    assert report["steps"] == 100
    assert report["drift"] == {"major": 0, "segments": 0}
    assert len(list((tmp_path / "pictures").iterdir())) == 5

    case = report["cases"][0]
    scan = load(data / f"images/{case['name']}.png")
    scores = evaluate(segment(scan, model=new), data / f"labels/{case['name']}.png")
    assert scores["mean"]["dice"] == pytest.approx(case["whole"]["new"], abs=0.01)
    for target in ("major", "segments"):
        ours, theirs = (segment(scan, model=model, target=target) for model in (new, untrained))
        assert np.array_equal(ours.probability, theirs.probability)
    assert (read_card(new).parent, len(read_card(new).trained_on)) == ("tiny", 8)
    assert b"Doe" not in new.read_bytes()
    assert case["name"].encode() not in new.read_bytes()
    assert "--overwrite" in vesselseg("finetune", data, "-o", new).err


def test_a_worse_model_is_not_written(vesselseg, tmp_path):
    """The labels that it trains on mark the background, and not the vessel."""
    recipe = tiny(schedule={"steps": 80, "batch": 4}, loss={"dice": 1})
    good = run_here(recipe, frames_in(tmp_path / "first", range(100, 112)), tmp_path / "run")
    data = frames_in(tmp_path / "data", seeds(2, 6))
    for seed in seeds(0, 6):
        save(data / f"labels/case{seed}.png", np.uint8(frame(seed)[1] == 0))
    ended = vesselseg("finetune", data, "-o", tmp_path / "new.safetensors", "--model", good, "--steps", 100)
    assert (ended.code, "worse" in ended.out) == (1, True)
    assert not (tmp_path / "new.safetensors").exists()


def test_shuffled_labels_are_rejected(vesselseg, tmp_path, untrained):
    data = frames_in(tmp_path / "data", range(10), labels_of=lambda seed: (seed + 3) % 10)
    ended = vesselseg("finetune", data, "-o", tmp_path / "new.safetensors", "--model", untrained)
    assert (ended.code, "does not lie on the vessels" in ended.err) == (1, True)
    assert not (tmp_path / "new.safetensors").exists()


@pytest.mark.skipif(os.name == "nt", reason="it sends SIGKILL")
@pytest.mark.parametrize("victim", ["trainer", "parent"])
def test_a_kill_leaves_no_process_no_model_and_no_copy_of_a_scan(tmp_path, untrained, home, victim):
    data, before = frames_in(tmp_path / "data", seeds(1, 3)), untrained.read_bytes()
    command = ["finetune", data, "-o", tmp_path / "new.safetensors", "--model", untrained]
    with subprocess.Popen(
        [sys.executable, "-m", "napari_vesselseg", *command], stderr=subprocess.PIPE
    ) as parent:
        deadline = time.monotonic() + 120
        while not list(home.rglob("*.npy")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        (trainer,) = psutil.Process(parent.pid).children()
        os.kill(trainer.pid if victim == "trainer" else parent.pid, signal.SIGKILL)
        said = parent.stderr.read().decode()  # ends when both have
    assert ("process ended" in said) == (victim == "trainer")
    assert not list(home.rglob("*.npy"))
    assert (untrained.read_bytes(), (tmp_path / "new.safetensors").exists()) == (before, False)
