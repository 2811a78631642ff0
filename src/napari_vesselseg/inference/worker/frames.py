"""BAVT on a frame or a cine."""

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from napari_vesselseg.inference.cleanup import drop_frame_specks
from napari_vesselseg.inference.process import Progress
from napari_vesselseg.inference.worker.devices import Backend
from napari_vesselseg.models.preprocessing import prepare_frames
from napari_vesselseg.scan import Array, Scan
from napari_vesselseg.scan.labels import VESSEL, Target

if TYPE_CHECKING:
    from napari_vesselseg.models.bavt import Bavt

_CLEANERS = ThreadPoolExecutor(4)


def batch_sizes(backend: Backend) -> list[int]:
    """From the fastest to the most frugal. On a CPU, large batches only spill the cache."""
    return [2, 1] if backend.device.type == "cpu" else [16, 4, 1]


@torch.inference_mode()
def segment_frames(
    network: Bavt, backend: Backend, scan: Scan, target: Target, batch: int, progress: Progress
) -> tuple[Array, Array]:
    """The mask and the probability of vessel, in the scan's shape."""
    frames = scan.pixels.reshape(-1, *scan.geometry.shape)
    mask, probability = np.zeros(frames.shape, np.uint8), np.zeros(frames.shape, np.float16)
    exposed = None if scan.exposed is None else torch.from_numpy(scan.exposed).to(backend.device)
    cleaned = []
    for start in range(0, len(frames), batch):
        part = slice(start, start + batch)
        pixels = torch.from_numpy(frames[part].astype(np.float32)).to(backend.device)[:, None]
        labels, chance = _segment_batch(network, backend, pixels, exposed, target)
        torch.from_numpy(mask[part]).copy_(labels)
        cleaned += [_CLEANERS.submit(drop_frame_specks, frame) for frame in mask[part]]
        torch.from_numpy(probability[part]).copy_(chance.half())
        progress(min(start + batch, len(frames)) / len(frames))
    for frame in cleaned:
        frame.result()
    return mask.reshape(scan.shape), probability.reshape(scan.shape)


def _segment_batch(
    network: Bavt, backend: Backend, pixels: Tensor, exposed: Tensor | None, target: Target
) -> tuple[Tensor, Tensor]:
    size, shown = pixels.shape[2:], pixels.flatten(1) if exposed is None else pixels[:, 0, exposed]
    vessel, segments = network(prepare_frames(pixels, network.spec, exposed).to(backend.dtype))
    outputs = network.spec.vessel_outputs
    named = "major" if "major" in outputs else outputs[0]
    channel = outputs.index(named if target == "segments" else target)
    chance = interpolate(vessel[:, channel, None].float(), size, mode="bilinear")[:, 0].sigmoid()
    chance *= (shown.amax(1) > shown.amin(1))[:, None, None]  # blank frames
    if exposed is not None:
        chance *= exposed
    inside = (chance > 0.5).to(torch.uint8)
    if target != "segments":
        return inside * VESSEL, chance
    names = [interpolate(one[None].float(), size, mode="bilinear")[0].max(0).indices + 1 for one in segments]
    return inside * torch.stack(names).to(torch.uint8), chance
