import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support.volumes import dice

from napari_vesselseg import VesselsegError
from napari_vesselseg.inference.cleanup import drop_frame_specks, drop_volume_specks
from napari_vesselseg.inference.tiles import plan_tiles
from napari_vesselseg.inference.worker import devices, engine
from napari_vesselseg.inference.worker.devices import Backend
from napari_vesselseg.inference.worker.volumes import in_slabs, segment_volume
from napari_vesselseg.models.card import CtnSpec
from napari_vesselseg.models.ctn import Ctn
from napari_vesselseg.models.files import load_model
from napari_vesselseg.models.store import find_model


def ignore(_):
    pass


@given(st.tuples(*[st.integers(4, 14).map(lambda n: 32 * n)] * 3), st.integers(0, 30_000_000))
def test_tiles_fit_and_cover_each_voxel_once(shape, most):
    covered = np.zeros([side // 16 for side in shape], int)
    for tile in plan_tiles(shape, 128, most):
        covered[tuple(slice(side.start // 16, side.stop // 16) for side in tile.kept)] += 1
        sides = [side.stop - side.start for side in tile.seen]
        assert min(sides) >= 128
        assert np.prod(sides) <= max(most, 128**3)
        for kept, seen, side in zip(tile.kept, tile.seen, shape, strict=True):
            assert kept.start == 0 or kept.start - seen.start >= 32
            assert kept.stop == side or seen.stop - kept.stop >= 32
    assert (covered == 1).all()


def test_slabs_give_what_the_whole_network_does():
    torch.manual_seed(0)
    network, volume = Ctn(CtnSpec(fused=(False,) * 4)).eval(), torch.randn(1, 1, 96, 32, 32)
    with torch.inference_mode():
        slabs = torch.cat([logits for _, logits in in_slabs(network, volume, slice(20, 90))], 2)
        assert torch.allclose(slabs, network(volume)[:, :, 20:90], atol=1e-5)


def test_the_first_convolution_is_a_plain_3d_one():
    first, volume = Ctn(CtnSpec(fused=(False,) * 4)).stem[0], torch.randn(2, 1, 5, 6, 7)
    assert torch.allclose(first(volume), torch.conv3d(volume, first.weight, padding=1), atol=1e-5)


def test_the_lean_encoder_gives_what_timms_does():
    frame, path = torch.randn(1, 1, 512, 512, generator=torch.manual_seed(0)), find_model("bavt").path
    with torch.inference_mode():
        ours, timms = (load_model(path, only_to_run=lean)(frame)[0] for lean in (True, False))
    assert torch.allclose(ours, timms, atol=1e-3)


def test_tiled_and_whole_results_agree(heart):
    backend = devices.choose_backend("cpu", 3)
    network = engine.network_on(find_model("ctn").path, backend)
    whole, tiled = (
        segment_volume(network, backend, heart[0], most, ignore)[0] for most in (10**9, 2_700_000)
    )
    assert min(dice(whole == value, tiled == value) for value in (1, 2)) > 0.98


@pytest.mark.parametrize(
    ("half_seconds", "dtype"), [(0.5, torch.bfloat16), (11, torch.float32), (None, torch.float32)]
)
def test_precision_follows_the_trial(monkeypatch, half_seconds, dtype):
    monkeypatch.setattr(
        devices, "trial_seconds", lambda b, *_: half_seconds if b.dtype == torch.bfloat16 else 1
    )
    assert devices.choose_backend.__wrapped__("cpu", 2).dtype == dtype


def test_a_gpu_that_fails_the_trial_is_passed_over(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(
        devices, "trial_seconds", lambda backend, *_: 1 if backend.device.type == "cpu" else None
    )
    assert devices.choose_backend.__wrapped__("auto", 2).device.type == "cpu"


def test_out_of_memory_shrinks_the_batch_and_then_moves_to_the_cpu(monkeypatch, angiogram):
    cpu, card, tried = devices.choose_backend("cpu", 2), Backend(torch.device("cuda"), torch.float32), []
    network, segment_frames = engine.network_on(find_model("bavt").path, cpu), engine.segment_frames

    def on_a_small_card(network, backend, scan, target, batch, progress):
        tried.append((backend.device.type, batch))
        if backend == card:
            raise torch.OutOfMemoryError
        return segment_frames(network, backend, scan, target, batch, progress)

    monkeypatch.setattr(engine, "choose_backend", lambda device, _: cpu if device == "cpu" else card)
    monkeypatch.setattr(engine, "network_on", lambda *_: network)
    monkeypatch.setattr(engine, "segment_frames", on_a_small_card)
    result = engine.run(find_model("bavt").path, angiogram[0], "tree", "auto", ignore)
    assert tried == [("cuda", 16), ("cuda", 4), ("cuda", 1), ("cpu", 2)]
    assert "CPU was used" in result.notes[0]
    assert dice(result.mask, angiogram[1]) > 0.9


def test_out_of_memory_everywhere_gets_a_sentence(monkeypatch, angiogram):
    monkeypatch.setattr(engine, "segment_frames", lambda *_: torch.empty(2**50))
    with pytest.raises(VesselsegError, match="not enough memory"):
        engine.run(find_model("bavt").path, angiogram[0], "tree", "cpu", ignore)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_agrees_with_the_cpu(angiogram, ct):
    for name, scan in (("bavt", angiogram[0]), ("ctn", ct[0])):
        masks = (
            engine.run(find_model(name).path, scan, "tree", device, ignore).mask for device in ("cpu", "cuda")
        )
        assert dice(*masks) > 0.98


def test_cleanup_keeps_a_gap_and_the_vessel_beyond_it():
    vessels = np.zeros((512, 512), np.uint8)
    vessels[100:106, 50:200] = vessels[102, 202:214] = vessels[400, 300:312] = 255
    mask = vessels.copy()
    mask[300:304, 300:304] = 255
    drop_frame_specks(mask)
    assert np.array_equal(mask, vessels)


def test_cleanup_in_ct_goes_by_millimetres():
    vessels = np.zeros((40, 40, 40), np.uint8)
    vessels[5:10, 5, 5] = vessels[12:20, 5, 5] = 2  # 5 mm and 8 mm, with a gap
    vessels[15, 5, 5] = 1  # a wrong class is no reason to cut a vessel
    mask = vessels.copy()
    mask[30, 30, 10:15] = 2  # 2.5 mm
    mask[25:35, 10:20, 25:35] = 1
    drop_volume_specks(mask, np.array([1, 0.5, 0.5]))
    assert np.array_equal(mask, vessels)


def test_cleanup_in_ct_drops_doubtful_pieces_but_no_long_vessel():
    vessels, probability = np.zeros((60, 40, 40), np.uint8), np.full((60, 40, 40), 0.8, np.float16)
    vessels[5:35, 5, 5] = vessels[40:46, 5, 5] = 2  # long and doubtful; short and sure
    probability[42, 5, 5] = 1
    mask = vessels.copy()
    mask[5:11, 15, 5] = 2
    mask[5:55, 25:35, 25:35] = 1
    drop_volume_specks(mask, np.ones(3), probability)
    assert np.array_equal(mask, vessels)
