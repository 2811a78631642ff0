"""Choosing the device and the precision, by trying them."""

import re
import time
from dataclasses import dataclass
from functools import cache

import torch
from torch import nn

from napari_vesselseg.errors import VesselsegError

_WORTHWHILE = 0.8  # bfloat16 must take under this share of float32's time
_AMPERE = 8  # the first CUDA generation with bfloat16


@dataclass(frozen=True)
class Backend:
    device: torch.device
    dtype: torch.dtype

    def __str__(self) -> str:
        return f"{self.device.type.upper()}, {str(self.dtype).removeprefix('torch.')}"


@cache
def choose_backend(wanted: str, ndim: int) -> Backend:
    """The first of CUDA, MPS and CPU that runs a small network of `ndim`, in its faster precision."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", wanted):
        raise VesselsegError(wanted, "it is not a device", "use auto, cpu, cuda, cuda:N or mps")
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    for name in [name for name, there in present.items() if there] if wanted == "auto" else [wanted]:
        full, half = (Backend(torch.device(name), dtype) for dtype in (torch.float32, torch.bfloat16))
        if seconds := trial_seconds(full, ndim):
            if full.device.type == "cuda":  # a trial would time only the launching of its kernels
                is_native = torch.cuda.get_device_capability(full.device)[0] >= _AMPERE
                return half if is_native and trial_seconds(half, ndim) else full
            # Where bfloat16 is only emulated, the whole trial would take most of a minute.
            is_hopeless = (trial_seconds(half, ndim, 4) or 0) > 4 * (trial_seconds(full, ndim, 4) or 0)
            return (
                full
                if is_hopeless or (trial_seconds(half, ndim) or seconds) > _WORTHWHILE * seconds
                else half
            )
    raise VesselsegError(wanted, "this device is absent or cannot run the model", "use --device cpu")


def trial_seconds(backend: Backend, ndim: int, shrink: int = 1) -> float | None:
    """The best of a few passes through the kinds of layer that the models use; None if they fail."""
    conv, up = (nn.Conv2d, nn.ConvTranspose2d) if ndim == 2 else (nn.Conv3d, nn.ConvTranspose3d)
    sides = [side // shrink for side in ((128, 128) if ndim == 2 else (16, 32, 32))]
    times = []
    try:
        layers = nn.Sequential(conv(32, 32, 3, 1, 1), conv(32, 64, 3, 2, 1), up(64, 32, 2, 2))
        network, linear = (
            on_backend(layers, backend, ndim),
            nn.Linear(512, 512).to(backend.device, backend.dtype),
        )
        sample = torch.ones(1, *sides, 32, device=backend.device, dtype=backend.dtype).movedim(-1, 1)
        with torch.inference_mode():
            for _ in range(4):
                start = time.perf_counter()
                if not linear(network(sample).movedim(1, -1).reshape(-1, 512))[0].isfinite().all():
                    return None
                times.append(time.perf_counter() - start)
    except RuntimeError, AssertionError, TypeError:  # each is some torch build's way to say "not here"
        return None
    return min(times)


def on_backend(network: nn.Module, backend: Backend, ndim: int) -> nn.Module:
    layout = torch.channels_last if ndim == 2 else torch.channels_last_3d
    moved: nn.Module = network.to(backend.device, backend.dtype, memory_format=layout)  # type: ignore[call-overload]
    return moved


def is_out_of_memory(error: BaseException) -> bool:
    words = (
        "out of memory",
        "can't allocate memory",
        "not enough memory",
        "failed to allocate",
        "alloc_failed",
    )
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(
        w in str(error).lower() for w in words
    )
