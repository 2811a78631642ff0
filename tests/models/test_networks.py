import pytest
import torch

from napari_vesselseg.models.bavt import Bavt
from napari_vesselseg.models.blocks import fold_norms
from napari_vesselseg.models.card import BavtSpec, CtnSpec
from napari_vesselseg.models.ctn import Ctn

TINY_CTN = {
    "unet_widths": (2, 4, 4, 4, 4),
    "swin_width": 6,
    "swin_depths": (2, 1, 1, 1),
    "swin_heads": (1, 1, 1, 1),
    "swin_window": 2,
}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_the_default_bavt_is_the_papers_vit_b16():
    network = Bavt(BavtSpec()).eval()
    assert sum(p.numel() for p in network.encoder.parameters()) == pytest.approx(86e6, rel=0.01)
    assert (network.encoder.patch_embed.patch_size, len(network.detail)) == ((16, 16), 0)
    vessel, segments = network(torch.randn(1, 1, 64, 64))
    assert (vessel.shape, segments) == ((1, 1, 64, 64), None)


@pytest.mark.parametrize(
    "backbone", ["vit_tiny_patch16_224", "vit_small_patch14_reg4_dinov2", "deit_tiny_distilled_patch16_224"]
)
def test_any_plain_vit_is_a_backbone(backbone):
    spec = BavtSpec(
        backbone=backbone, depth=1, detail_path=True, outputs=("tree", "major", "segments"), size_px=64
    )
    vessel, segments = Bavt(spec)(torch.randn(2, 1, 64, 96))
    assert (vessel.shape, segments.shape) == ((2, 2, 64, 96), (2, 25, 16, 24))


@pytest.mark.parametrize("fusion", ["add", "concat"])
@pytest.mark.parametrize(
    "fused", [(True,) * 4, (False,) * 4, (True, False, False, False), (False, True, False, True)]
)
def test_every_ctn_weight_receives_a_gradient(fusion, fused):
    network = Ctn(CtnSpec(**TINY_CTN, fusion=fusion, fused=fused)).eval()  # training drops blocks at random
    logits = network(torch.randn(1, 1, 64, 64, 64))
    logits.square().mean().backward()
    assert logits.shape == (1, 3, 64, 64, 64)
    assert len(network.fuse) == sum(fused)
    assert [name for name, p in network.named_parameters() if p.grad is None or not p.grad.any()] == []


def test_the_swin_branch_changes_the_output_and_is_not_reinitialised():
    network, volume = Ctn(CtnSpec(**TINY_CTN)).eval(), torch.randn(1, 1, 64, 64, 64)
    with torch.no_grad():
        before = network(volume)
        assert torch.equal(network(volume), before)
        network.swin.embed.weight.neg_()
        assert not torch.equal(network(volume), before)


def test_folding_norms_keeps_the_output():
    network, frames = (
        Bavt(BavtSpec(backbone="vit_tiny_patch16_224", depth=1, size_px=64)),
        torch.randn(2, 1, 64, 64),
    )
    network(frames)  # moves the running statistics
    before = network.eval()(frames)[0]
    fold_norms(network)
    assert torch.allclose(network(frames)[0], before, atol=1e-5)
