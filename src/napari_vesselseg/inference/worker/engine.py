"""Loading a model onto its device, and running it with less when memory runs out."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

import torch

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.inference.process import Progress
from napari_vesselseg.inference.worker.devices import Backend, choose_backend, is_out_of_memory, on_backend
from napari_vesselseg.inference.worker.frames import batch_sizes, segment_frames
from napari_vesselseg.inference.worker.volumes import segment_volume, tile_sizes
from napari_vesselseg.models.blocks import fold_norms
from napari_vesselseg.models.card import read_card
from napari_vesselseg.models.files import load_model
from napari_vesselseg.scan import Array, Scan
from napari_vesselseg.scan.labels import Target


@dataclass(frozen=True)
class Result:
    mask: Array
    probability: Array
    device: str
    notes: list[str]


def _ndim(model: Path) -> int:
    return 3 if read_card(model).modality == "ct" else 2


def network_on(model: Path, backend: Backend, target: Target = "tree") -> Any:
    networks = read_card(model).networks
    same = (other for other in get_args(Target) if networks.get(other, 0) == networks.get(target, 0))
    return _load(model, model.stat().st_mtime_ns, backend, next(same))


@lru_cache(maxsize=3)
def _load(model: Path, _version: int, backend: Backend, target: Target) -> torch.nn.Module:
    network = load_model(model, target, only_to_run=True)
    fold_norms(network)
    return on_backend(network, backend, _ndim(model))


def prepare(model: Path, device: str) -> Backend:
    backend = choose_backend(device, _ndim(model))
    network_on(model, backend)
    return backend


def run(model: Path, scan: Scan, target: Target, device: str, progress: Progress) -> Result:
    first = choose_backend(device, scan.geometry.ndim)
    for backend, size in _attempts(first, scan):
        try:
            network = network_on(model, backend, target)
            if scan.kind == "volume":
                mask, probability = segment_volume(network, backend, scan, size, progress)
            else:
                mask, probability = segment_frames(network, backend, scan, target, size, progress)
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            continue
        finally:
            if scan.kind == "volume":
                torch.cuda.empty_cache()
        notes = [] if backend == first else ["The graphics card ran out of memory, so the CPU was used."]
        return Result(mask, probability, str(backend), notes)
    raise VesselsegError("", "there is not enough memory to segment it", "close other programs or crop it")


def _attempts(first: Backend, scan: Scan) -> Iterator[tuple[Backend, int]]:
    """Ever smaller batches or tiles, and then the same on the CPU."""
    sizes = tile_sizes if scan.kind == "volume" else batch_sizes
    yield from ((first, size) for size in sizes(first))
    if first.device.type != "cpu":
        yield from _attempts(choose_backend("cpu", scan.geometry.ndim), scan)
