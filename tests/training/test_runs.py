import csv
import json
import subprocess
import sys
import threading

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from support.training import TINY_BAVT, TINY_CTN, frame, frames_in, run_here, save, tiny, volume
from vesselseg_training.loop.team import Team
from vesselseg_training.process import train
from vesselseg_training.recipe import read_recipe

from napari_vesselseg import VesselsegError, evaluate, load, segment
from napari_vesselseg.errors import Cancelled
from napari_vesselseg.models.card import read_card


@pytest.fixture
def frames(tmp_path):
    return frames_in(tmp_path / "data", range(12))


def test_a_run_learns_and_leaves_a_model_a_log_and_curves(frames, tmp_path):
    schedule = {"steps": 60, "batch": 4, "held_out": 0.3, "keep": "best"}
    model = run_here(tiny(schedule=schedule, loss={"dice": 1, "lovasz": 0.2}), frames, tmp_path / "run")
    save(tmp_path / "new.png", frame(50)[0])
    assert evaluate(segment(load(tmp_path / "new.png"), model=model), frame(50)[1])["mean"]["dice"] > 0.8
    rows = list(csv.DictReader((tmp_path / "run/log.csv").read_text("utf-8-sig").splitlines()))
    best = min((row for row in rows if row["validation_loss"]), key=lambda row: float(row["validation_loss"]))
    assert read_card(model).training.startswith(f"{best['step']} steps")
    assert 0 < len(read_card(model).trained_on) < 12
    assert (tmp_path / "run/curves.png").exists()
    assert not (tmp_path / "run/vesselseg-cache").exists()


def test_minutes_end_a_run_early_with_its_rate_brought_down(frames, tmp_path):
    model = run_here(tiny(schedule={"steps": 10**6, "minutes": 0.05}), frames, tmp_path / "run")
    *_, (step, rate, *_) = csv.reader((tmp_path / "run/log.csv").read_text("utf-8-sig").splitlines())
    assert read_card(model).training.startswith(f"{step} steps")
    assert int(step) < 10**4
    assert float(rate) < 0.5 or int(step) < 3


def test_helper_processes_cut_the_same_patches(tmp_path, monkeypatch):
    recipe = tiny(data=[{"simulated": 3}])
    alone = run_here(recipe, tmp_path, tmp_path / "alone")
    monkeypatch.setattr(Team, "helpers", 2)
    helped = load_file(run_here(recipe, tmp_path, tmp_path / "helped"))
    assert all(torch.allclose(helped[name], weights, atol=2e-3) for name, weights in load_file(alone).items())


def test_a_killed_run_resumes_exactly(frames, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    recipe = tiny(schedule={"accumulate": 2, "checkpoint_seconds": 0}, optimiser={"kind": "muon"})
    whole, kill, resumed = train(recipe, frames, tmp_path / "whole"), threading.Event(), []
    with pytest.raises(Cancelled):
        train(
            recipe,
            frames,
            tmp_path / "cut",
            "auto",
            lambda update: "Step 4" in update.doing and kill.set(),
            kill,
        )
    again = train(recipe, frames, tmp_path / "cut", listener=lambda update: resumed.append(update.doing))
    assert 0 < sum(doing.startswith("Step") for doing in resumed) <= 5
    assert again.read_bytes() == whole.read_bytes()
    assert (tmp_path / "cut/log.csv").read_bytes() == (tmp_path / "whole/log.csv").read_bytes()
    with pytest.raises(VesselsegError, match="another recipe"):
        run_here(tiny(seed=1), frames, tmp_path / "cut")


def test_two_processes_under_torchrun_match_one_that_accumulates(frames, tmp_path):
    # Without dropped blocks or batch statistics, only the order of the sums differs.
    tables = {"architecture": TINY_BAVT | {"outputs": ["tree"]}, "optimiser": {"learning_rate": 0.002}}
    alone = tiny(schedule={"accumulate": 2, "freeze_norms_from": 0, "steps": 4}, **tables)
    shared = tiny(schedule={"freeze_norms_from": 0, "steps": 4}, **tables).model_dump(exclude_none=True)
    lines = [f"{key} = {json.dumps(value)}" for key, value in shared.items() if isinstance(value, str | int)]
    for name in ("architecture", "augment", "loss", "optimiser", "schedule"):
        lines += [f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in shared[name].items())]
    (tmp_path / "tiny.toml").write_text("\n".join([*lines, "[[data]]", 'path = "."']))
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
    ]
    command = [
        "-m",
        "napari_vesselseg",
        "train",
        "tiny.toml",
        "--data",
        frames,
        "-o",
        "two",
        "--device",
        "cpu",
    ]
    ended = subprocess.run([*torchrun, *command], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert ended.returncode == 0, ended.stderr
    ours, theirs = (
        load_file(tmp_path / "two/model.safetensors"),
        load_file(run_here(alone, frames, tmp_path / "one")),
    )
    gaps = torch.cat([(ours[name] - theirs[name]).flatten().abs() for name in ours])
    assert gaps.mean() < 1e-4  # four steps move a weight by up to 5e-3


def test_the_ctn_papers_recipe_runs_on_resized_volumes(tmp_path):
    for seed in range(2):
        for part, array in zip(("images", "labels"), volume(seed), strict=True):
            save(tmp_path / f"data/{part}/{seed}.nii.gz", array)
    recipe = tiny(
        "ctn-paper-concat", architecture=TINY_CTN | {"resize_to": 64}, schedule={"steps": 2, "batch": 1}
    )
    model = run_here(recipe, tmp_path / "data", tmp_path / "run")
    assert segment(load(tmp_path / "data/images/0.nii.gz"), model=model).mask.shape == volume(0)[1].shape
    assert not read_card(model).simulated


@pytest.mark.parametrize(
    ("image", "label"),
    [("{}.img.nii.gz", "{}.label.nii.gz"), ("Normal/CTCA/{}.nrrd", "Normal/Annotations/{}.nrrd")],
)
def test_the_documented_recipe_trains_on_imagecas_and_asoca_layouts(tmp_path, ct, image, label):
    scan, truth = ct
    save(tmp_path / "data" / image.format(1), scan.pixels, scan.geometry)
    save(tmp_path / "data" / label.format(1), (truth.mask == 2).astype(np.uint8), scan.geometry)
    small = {"steps": 1, "batch": 1, "patch": 64, "held_out": 0}
    simulated = tiny("ctn", architecture=TINY_CTN, data=[{"simulated": 1}], schedule=small | {"late_from": 1})
    parent = run_here(simulated, tmp_path, tmp_path / "parent")
    data = [
        one.model_dump() | {"simulated": one.simulated and 1} for one in read_recipe("ctn-coronaries").data
    ]
    recipe = read_recipe("ctn-coronaries", {"start": str(parent), "data": data, "schedule": small})
    card = read_card(run_here(recipe, tmp_path / "data", tmp_path / "run"))
    assert (read_card(parent).simulated, card.simulated, len(card.trained_on)) == (True, False, 1)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_a_run_on_cuda(frames, tmp_path):
    assert read_card(train(tiny(), frames, tmp_path / "run", "cuda")).training.startswith("8 steps")
