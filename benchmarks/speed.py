"""`segment` beside its peers in one run, warm, from array to mask; then the command line from a cold start.

    python benchmarks/speed.py [--device cuda] [--whole]

Needs the `benchmark` extra. All use torch's default threads. Unless `--whole` is given, the peers get 4 of
the cine's frames and 2 tiles of the CT, and their times are scaled to the whole.
"""

import argparse
import math
import threading
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import peers
import psutil
import torch
from common import benchmark_ct, command, timed
from PIL import Image

from napari_vesselseg import segment
from napari_vesselseg.inference.process import shared_process
from napari_vesselseg.simulate import simulate_angiogram, simulate_cine

PEERS = {
    "nnU-Net": (peers.nnunet, peers.NNUNET_TILE, 0.5),
    "SwinUNETR": (peers.swin_unetr, peers.SWIN_TILE, peers.SWIN_OVERLAP),
}


def with_peak_memory(work):
    """The result, and the most gigabytes that the model process held meanwhile."""
    child, peaks, done = psutil.Process(shared_process().pid), [0], threading.Event()

    def watch():
        while not done.wait(0.02):
            peaks.append(child.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    result = work()
    done.set()
    return result, max(peaks) / 1e9


def part_of(scan, tile, overlap):
    """What a peer is given, and how many times as much work the whole is."""
    if scan.kind != "volume":
        return (scan.pixels[:4], len(scan.pixels) / 4) if scan.kind == "cine" else (scan.pixels, 1)
    strides = np.multiply(tile, 1 - overlap).astype(int)
    tiles = math.prod(np.ceil(np.subtract(scan.shape, tile) / strides) + 1)
    return scan.pixels[: tile[0], : tile[1], : tile[2] + strides[2]], tiles / 2


def compare(name, scan, small, repeats, options):
    segment(small, device=options.device)
    (seconds, found), gigabytes = with_peak_memory(
        lambda: timed(lambda: segment(scan, device=options.device), repeats=repeats)
    )
    print(f"{name}: {seconds:.3f} s on {found.device}, with at most {gigabytes:.2f} GB in the model process")
    for peer, (make, tile, overlap) in PEERS.items():
        run = make(scan.geometry.ndim, options.device)
        pixels, times = (scan.pixels, 1) if options.whole else part_of(scan, tile, overlap)
        run(small.pixels[:64, :64, :64] if small.kind == "volume" else small.pixels)
        theirs = times * timed(run, pixels, repeats=repeats)[0]
        print(f"  {peer}: {theirs:.3f} s, {theirs / seconds:.1f}x as long", flush=True)


def cold_start(frame):
    with TemporaryDirectory() as folder:
        Image.fromarray(frame.pixels).save(path := Path(folder, "frame.png"))
        print(f"vesselseg --help: {timed(command, '--help', repeats=5)[0]:.2f} s")
        seconds, _ = timed(command, "segment", path, "-o", Path(folder, "out"), "--overwrite", repeats=3)
        print(f"One frame from file to file: {seconds:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--whole", action="store_true")
    options, frame, cine, ct = (
        parser.parse_args(),
        simulate_angiogram(1)[0],
        simulate_cine()[0],
        benchmark_ct()[0],
    )
    print(f"{torch.get_num_threads()} threads, torch {torch.__version__}, numpy {np.__version__}")
    compare("512 px frame", frame, frame, 5, options)
    compare("96-frame cine", replace(cine, pixels=np.tile(cine.pixels, (8, 1, 1))), frame, 1, options)
    middle = (slice(100, 200), slice(180, 330), slice(180, 330))
    compare(
        "Benchmark CT",
        ct,
        replace(ct, pixels=ct.pixels[middle], geometry=ct.geometry.crop(middle)),
        1,
        options,
    )
    cold_start(frame)
