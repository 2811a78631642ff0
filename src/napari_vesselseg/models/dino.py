"""DINOv2's encoder for running a trained model. timm takes longer to import than torch and a frame take.

It has timm's names for its weights and gives its results, but only at one size, and is not for training.
"""

from collections import OrderedDict

import torch
from torch import Tensor, nn

WIDTHS = {"vit_small_patch14_dinov2": 384, "vit_base_patch14_dinov2": 768}
_DEPTH, _HEAD_WIDTH, _EPSILON = 12, 64, 1e-6


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(width, _EPSILON), nn.LayerNorm(width, _EPSILON)
        self.attn = nn.ModuleDict({"qkv": nn.Linear(width, 3 * width), "proj": nn.Linear(width, width)})
        layers = {"fc1": nn.Linear(width, 4 * width), "act": nn.GELU(), "fc2": nn.Linear(4 * width, width)}
        self.mlp = nn.Sequential(OrderedDict(layers))
        self.ls1, self.ls2 = (nn.ParameterDict({"gamma": torch.ones(width)}) for _ in range(2))

    def forward(self, tokens: Tensor) -> Tensor:
        heads = self.attn["qkv"](self.norm1(tokens)).unflatten(2, (3, -1, _HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        mixed = nn.functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
        tokens = tokens.addcmul(self.attn["proj"](mixed), self.ls1["gamma"])
        return tokens.addcmul_(self.mlp(self.norm2(tokens)), self.ls2["gamma"])


class Dino(nn.Module):
    num_prefix_tokens = 1

    def __init__(self, backbone: str, depth: int | None, size_px: int, patch: int) -> None:
        super().__init__()
        self.embed_dim = width = WIDTHS[backbone]
        self.cls_token = nn.Parameter(torch.zeros(1, 1, width))
        self.pos_embed = nn.Parameter(torch.zeros(1, (size_px // patch) ** 2 + 1, width))
        self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(1, width, patch, patch)})
        self.blocks = nn.Sequential(*(_Block(width) for _ in range(depth or _DEPTH)))
        self.norm = nn.LayerNorm(width, _EPSILON)

    def forward_features(self, frames: Tensor) -> Tensor:
        patches = self.patch_embed["proj"](frames).flatten(2).transpose(1, 2)
        tokens = torch.cat([self.cls_token.expand(len(frames), -1, -1), patches], 1) + self.pos_embed
        features: Tensor = self.norm(self.blocks(tokens))
        return features
