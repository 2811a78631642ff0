"""BAVT: a plain vision transformer and a shallow convolutional decoder, for X-ray frames."""

from itertools import pairwise
from typing import Any

from torch import Tensor, nn

from napari_vesselseg.models.blocks import conv_pair
from napari_vesselseg.models.card import BavtSpec
from napari_vesselseg.models.dino import WIDTHS, Dino
from napari_vesselseg.scan.labels import SEGMENT_CLASSES

PATCH = 16


def _vit(spec: BavtSpec, pretrained: bool) -> Any:
    import timm

    options = {"depth": spec.depth, "pretrained_strict": False} if spec.depth else {}
    encoder = timm.create_model(
        spec.backbone,
        pretrained=pretrained,
        patch_size=PATCH,
        img_size=spec.size_px,
        in_chans=1,
        num_classes=0,
        dynamic_img_size=True,
        drop_path_rate=0.1,
        **options,
    )
    if not isinstance(encoder, timm.models.VisionTransformer):
        raise TypeError(f"the backbone must be a plain timm ViT, and {spec.backbone!r} is not")
    return encoder


class Bavt(nn.Module):
    """Prepared frames (B, 1, H, W) -> vessel logits (B, vessel outputs, H, W) and, where the
    spec has them, segment logits (B, 25, H/4, W/4).

    `pretrained` downloads the backbone's weights, which timm resamples to patch 16 and one channel.
    """

    def __init__(self, spec: BavtSpec, *, pretrained: bool = False, only_to_run: bool = False) -> None:
        super().__init__()
        self.spec = spec
        is_lean = only_to_run and spec.backbone in WIDTHS
        self.encoder = (
            Dino(spec.backbone, spec.depth, spec.size_px, PATCH) if is_lean else _vit(spec, pretrained)
        )
        widths = spec.decoder_widths  # at 1/8, 1/4, 1/2 and full resolution
        steps = pairwise((self.encoder.embed_dim, *widths))
        self.up = nn.ModuleList(nn.ConvTranspose2d(coarse, fine, 2, 2) for coarse, fine in steps)
        self.refine = nn.ModuleList(conv_pair(2, width, width) for width in widths)
        rising = pairwise((1, *widths[::-1])) if spec.detail_path else ()
        self.detail = nn.ModuleList(
            conv_pair(2, a, b, 2 if level else 1) for level, (a, b) in enumerate(rising)
        )
        self.vessel = nn.Conv2d(widths[-1], len(spec.vessel_outputs), 1)
        self.segment = nn.Conv2d(widths[1], len(SEGMENT_CLASSES), 1) if "segments" in spec.outputs else None

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor | None]:
        tokens = self.encoder.forward_features(frames)[:, self.encoder.num_prefix_tokens :]
        features = tokens.unflatten(1, (frames.shape[2] // PATCH, -1)).permute(0, 3, 1, 2)
        details = [frames]
        for stage in self.detail:
            details.append(stage(details[-1]))
        segments = None
        for level, (up, refine) in enumerate(zip(self.up, self.refine, strict=True)):
            features = up(features)
            features = refine(features.add_(details.pop()) if self.detail else features)
            if level == 1 and self.segment is not None:
                segments = self.segment(features)
        return self.vessel(features), segments
