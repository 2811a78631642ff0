"""CTN: a 3D U-Net whose encoder receives the stages of a 3D Swin transformer, for cardiac CT."""

from collections.abc import Iterator
from itertools import pairwise

import torch
from monai.networks.nets.swin_unetr import BasicLayer, PatchMergingV2
from torch import Tensor, nn

from napari_vesselseg.models.blocks import ConvBlock, conv_pair
from napari_vesselseg.models.card import CtnSpec
from napari_vesselseg.scan.labels import CT_CLASSES

PATCH = 4


class Swin(nn.Module):
    """Yields features (B, Z, Y, X, C) at 1/4, 1/8, 1/16 and 1/32, as far as the last stage that is fused."""

    def __init__(self, spec: CtnSpec) -> None:
        super().__init__()
        count = max(stage for stage, fused in enumerate(spec.fused) if fused) + 1
        self.widths = [spec.swin_width * 2**stage for stage in range(count)]
        self.embed = nn.Conv3d(1, spec.swin_width, PATCH, PATCH)
        self.stages = nn.ModuleList(
            BasicLayer(width, depth, heads, (spec.swin_window,) * 3, [0.05] * depth, qkv_bias=True)
            for width, depth, heads in zip(self.widths, spec.swin_depths, spec.swin_heads, strict=False)
        )
        self.merge = nn.ModuleList(PatchMergingV2(width) for width in self.widths[:-1])

    def forward(self, volume: Tensor) -> Iterator[Tensor]:
        tokens = self.stages[0](self.embed(volume)).movedim(1, -1)
        yield tokens
        for merge, stage in zip(self.merge, self.stages[1:], strict=True):
            tokens = stage(merge(tokens).movedim(-1, 1)).movedim(1, -1)
            yield tokens


class Fusion(nn.Module):
    """Brings a Swin stage to a U-Net stage's width and size, then adds or concatenates the two."""

    def __init__(self, swin_width: int, width: int, *, concatenate: bool) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(swin_width), nn.Linear(swin_width, width))
        self.mix = ConvBlock(3, 2 * width, width) if concatenate else None

    def forward(self, features: Tensor, tokens: Tensor) -> Tensor:
        context = self.project(tokens).movedim(-1, 1).to(features.dtype)
        context = nn.functional.interpolate(context, scale_factor=2, mode="nearest")
        fused: Tensor = (
            features + context if self.mix is None else self.mix(torch.cat([features, context], 1))
        )
        return fused


class Ctn(nn.Module):
    """Prepared volumes (B, 1, Z, Y, X) -> logits of background, aorta and coronary.

    Each side is a multiple of 32, and at least the spec's least tile.
    """

    def __init__(self, spec: CtnSpec) -> None:
        super().__init__()
        self.spec = spec
        widths = spec.unet_widths  # from full resolution to 1/16
        self.stem = ConvBlock(3, 1, widths[0])
        self.down = nn.ModuleList(conv_pair(3, fine, coarse, 2) for fine, coarse in pairwise(widths))
        self.swin = Swin(spec) if any(spec.fused) else None
        self.fuse = nn.ModuleDict(
            {
                str(stage): Fusion(swin_width, widths[stage + 1], concatenate=spec.fusion == "concat")
                for stage, swin_width in enumerate(self.swin.widths if self.swin else [])
                if spec.fused[stage]
            }
        )
        self.up = nn.ModuleList(nn.ConvTranspose3d(coarse, fine, 2, 2) for fine, coarse in pairwise(widths))
        self.refine = nn.ModuleList(
            [ConvBlock(3, widths[0], widths[0]), *(conv_pair(3, width, width) for width in widths[1:-1])]
        )
        self.head = nn.Conv3d(widths[0], 1 + len(CT_CLASSES), 1)

    def forward(self, volume: Tensor) -> Tensor:
        context = list(self.swin(volume)) if self.swin else []
        features, skips = self.stem(volume), []
        for stage, down in enumerate(self.down):
            skips.append(features)
            features = down(features)
            if str(stage) in self.fuse:
                features = self.fuse[str(stage)](features, context[stage])
        for up, refine in zip(self.up[::-1], self.refine[::-1], strict=True):
            features = up(features).add_(skips.pop())
            features = refine(features)
        logits: Tensor = self.head(features)
        return logits
