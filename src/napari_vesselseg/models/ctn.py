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


class _FirstConv(nn.Conv3d):
    """One channel in. torch has a quick kernel for that only on large volumes, so a slice and its two
    neighbours go through the 2D one as three channels."""

    def forward(self, volume: Tensor) -> Tensor:
        triples = nn.functional.pad(volume[:, 0], (0, 0, 0, 0, 1, 1)).unfold(1, 3, 1).flatten(0, 1)
        planes = nn.functional.conv2d(
            triples.contiguous().movedim(-1, 1), self.weight[:, 0], self.bias, padding=1
        )
        return torch.unflatten(planes, 0, (len(volume), -1)).transpose(1, 2)


class Ctn(nn.Module):
    """Prepared volumes (B, 1, Z, Y, X) -> logits of background, aorta and coronary.

    Each side is a multiple of 32, and at least the spec's least tile.
    """

    def __init__(self, spec: CtnSpec) -> None:
        super().__init__()
        self.spec = spec
        widths = spec.unet_widths  # from full resolution to 1/16
        self.stem = ConvBlock(3, 1, widths[0])
        self.stem[0] = _FirstConv(1, widths[0], 3, bias=False)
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
        fine = self.stem(volume)
        return self.leave(self.coarse(self.context(volume), [self.enter(fine)]), fine)

    def context(self, volume: Tensor) -> list[Tensor]:
        return list(self.swin(volume)) if self.swin else []

    def enter(self, fine: Tensor) -> Tensor:
        """From the stem's features down to half resolution."""
        half: Tensor = next(self.down[0].children())(fine)
        return half

    def coarse(self, context: list[Tensor], entered: list[Tensor]) -> Tensor:
        """All that happens at half resolution and below. It empties `entered`, so that memory is let go."""
        skips: list[Tensor] = []
        for stage, down in enumerate(self.down):
            skips.append(down(skips[-1]) if stage else list(down.children())[1](entered.pop()))
            if str(stage) in self.fuse:
                skips[-1] = self.fuse[str(stage)](skips[-1], context[stage])
        features = skips.pop()
        for up, refine in zip(self.up[:0:-1], self.refine[:0:-1], strict=True):
            features = up(features).add_(skips.pop())
            for block in refine.children():
                features = block(features)
        return features

    def leave(self, half: Tensor, fine: Tensor) -> Tensor:
        """Back up to full resolution, with the stem's features."""
        logits: Tensor = self.head(self.refine[0](self.up[0](half).add_(fine)))
        return logits
