"""`segment`, warm, array in to mask out, against nnU-Net's network alone without mirroring.

    python benchmarks/speed.py [--tiles N]

Needs the `benchmark` extra. Both run on the CPU with torch's default threads. nnU-Net's networks are built
by its own package with random weights and run in float32, as nnU-Net does on a CPU, and again in bfloat16
where vesselseg chose that. Its CT time is the median of N tiles (3), times the 180 that cover the scan.
"""

import argparse
import threading

import numpy as np
import psutil
import torch
from common import benchmark_ct, timed
from dynamic_network_architectures.architectures.unet import PlainConvUNet
from torch import nn

from napari_vesselseg import segment
from napari_vesselseg.simulate import simulate_angiogram

TILE, TILES = (96, 160, 160), 180  # with half overlap on 275 x 512 x 512


def nnunet(ndim):
    widths = [32, 64, 128, 256, 512, 512, 512, 512] if ndim == 2 else [32, 64, 128, 256, 320, 320]
    conv, norm = (nn.Conv2d, nn.InstanceNorm2d) if ndim == 2 else (nn.Conv3d, nn.InstanceNorm3d)
    strides = [1] + [2] * (len(widths) - 1)
    options = {"nonlin": nn.LeakyReLU, "nonlin_kwargs": {"inplace": True}}
    return PlainConvUNet(
        1, len(widths), widths, conv, 3, strides, 2, ndim, 2, True, norm, {"affine": True}, **options
    ).eval()


def peer_seconds(shape, dtype, repeats):
    network, sample = nnunet(len(shape)).to(dtype), torch.randn(1, 1, *shape, dtype=dtype)
    with torch.inference_mode():
        network(sample)
        return timed(network, sample, repeats=repeats)[0]


def with_peak_memory(work):
    """The result, and the most gigabytes that the model process held meanwhile."""
    (child,), peaks, done = psutil.Process().children(), [], threading.Event()

    def watch():
        while not done.wait(0.02):
            peaks.append(child.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    result = work()
    done.set()
    return result, max(peaks) / 1e9


def compare(name, scan, repeats, peer_shape, peer_repeats, peer_passes):
    def ours():
        return segment(scan, device="cpu")

    ours()
    (seconds, found), gigabytes = with_peak_memory(lambda: timed(ours, repeats=repeats))
    print(f"{name}: vesselseg {seconds:.3f} s on {found.device}, model process at most {gigabytes:.2f} GB")
    for dtype in [torch.float32] + [torch.bfloat16] * ("bfloat16" in found.device):
        theirs = peer_passes * peer_seconds(peer_shape, dtype, peer_repeats)
        print(f"  nnU-Net in {dtype}: {theirs:.3f} s, {theirs / seconds:.1f}x as long", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--tiles", type=int, default=3)
    tiles = parser.parse_args().tiles
    print(f"{torch.get_num_threads()} threads, torch {torch.__version__}, numpy {np.__version__}")
    compare("512 px frame", simulate_angiogram(1)[0], 21, (512, 512), 21, 1)
    compare("512 x 512 x 275 CT", benchmark_ct()[0], 3, TILE, tiles, TILES)
