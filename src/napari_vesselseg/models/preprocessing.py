"""What a network is shown, in training and in use alike."""

import torch
from torch import Tensor
from torch.nn.functional import interpolate

from napari_vesselseg.models.card import BavtSpec, CtnSpec


def prepare_frames(frames: Tensor, spec: BavtSpec, exposed: Tensor | None = None) -> Tensor:
    """Float frames (B, 1, H, W) of any size and range, resized and z-scored."""
    if exposed is not None:  # an even grey gives a shutter's edge the least contrast
        frames = torch.where(exposed, frames, frames[..., exposed].mean(-1)[..., None, None])
    size = spec.size_px
    if frames.shape[2:] != (size, size):
        frames = interpolate(frames, (size, size), mode="bicubic", antialias=max(frames.shape[2:]) > size)
    spread, mean = torch.std_mean(frames, (2, 3), keepdim=True)
    return (frames - mean) / spread.clamp(min=1e-12)


def prepare_hu(hu: Tensor, spec: CtnSpec) -> Tensor:
    """Hounsfield units on the model's grid, windowed and scaled."""
    return (hu.clamp(*spec.window_hu) - spec.centre_hu) / spec.scale_hu
