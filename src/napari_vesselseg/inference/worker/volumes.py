"""CTN on a CT: resampled to the model's grid, tiled, and put back on its own."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from napari_vesselseg.inference.cleanup import drop_volume_specks
from napari_vesselseg.inference.process import Progress
from napari_vesselseg.inference.tiles import padded_shape, plan_tiles
from napari_vesselseg.inference.worker.devices import Backend
from napari_vesselseg.models.model_grid import on_model_grid
from napari_vesselseg.models.preprocessing import prepare_hu
from napari_vesselseg.scan import Array, Geometry, Scan
from napari_vesselseg.scan.grids import covering_box, resample
from napari_vesselseg.scan.labels import AORTA, CORONARY

if TYPE_CHECKING:
    from napari_vesselseg.models.ctn import Ctn

_SURE = 255  # probabilities are kept as bytes between the two grids
_NEGLIGIBLE = 5
_BLOCK = 48
_SLAB, _HALO = 32, 2  # slices, and those beside them that two convolutions see


def tile_sizes(backend: Backend) -> list[int]:
    """Voxels in a tile, from the fastest to the most frugal. The first keeps a CPU within 4 GB."""
    most = 128_000_000 // backend.dtype.itemsize * (1 if backend.device.type == "cpu" else 4)
    return [most, most // 3, most // 9, 0]


def segment_volume(
    network: Ctn, backend: Backend, scan: Scan, most_voxels: int, progress: Progress
) -> tuple[Array, Array]:
    """The mask and the probability of any vessel, on the scan's grid."""
    hu, grid = on_model_grid(scan, network.spec)
    # Repeating the edge, since an aorta that seems to end there has its rim taken for a coronary.
    spare = np.subtract(padded_shape(grid.shape, network.spec.least_tile), grid.shape)
    hu = np.pad(hu, [(0, int(side)) for side in spare], "edge")
    grid = replace(grid, shape=hu.shape)
    progress(0.05)
    chances = _run_tiles(network, backend, hu, most_voxels, lambda done: progress(0.05 + 0.85 * done))
    del hu
    mask, probability = _put_back(chances, grid, scan.geometry)
    drop_volume_specks(mask, scan.geometry.spacing, probability)
    progress(1)
    return mask, probability


@torch.inference_mode()
def _run_tiles(network: Ctn, backend: Backend, hu: Array, most_voxels: int, progress: Progress) -> Array:
    """The probabilities of aorta and of coronary, as bytes."""
    chances = np.empty((2, *hu.shape), np.uint8)
    tiles = plan_tiles(hu.shape, network.spec.least_tile, most_voxels)
    for done, tile in enumerate(tiles, 1):
        seen = torch.from_numpy(hu[tile.seen].astype(np.float32)).to(backend.device)
        seen = prepare_hu(seen, network.spec)[None, None].to(backend.dtype)
        slices, rows, columns = tile.kept_within
        for slab, logits in in_slabs(network, seen, slices):
            kept = (
                logits[0, :, :, rows, columns]
                .to(torch.float32, memory_format=torch.contiguous_format)
                .softmax(0)
            )
            chances[:, *tile.seen][:, slab, rows, columns] = (
                kept[1:].mul_(_SURE).round_().to(torch.uint8).cpu().numpy()
            )
            progress((done - 0.25 * (slices.stop - slab.stop) / (slices.stop - slices.start)) / len(tiles))
    return chances


def in_slabs(network: Ctn, volume: Tensor, wanted: slice) -> Iterator[tuple[slice, Tensor]]:
    """The network's logits for the `wanted` slices, a few at a time.

    Only its outermost layers work at full resolution, and they see no further than two slices. Running
    those in slabs lets a tile be four times as large, so a usual coronary scan needs no overlaps.
    """
    depth, context = volume.shape[2], network.context(volume)
    slabs = [slice(start, start + _SLAB) for start in range(0, depth, _SLAB)]
    around = [slice(max(slab.start - _HALO, 0), min(slab.stop + _HALO, depth)) for slab in slabs]

    def entered(slab: slice, seen: slice) -> Tensor:
        return network.enter(network.stem(volume[:, :, seen])).narrow(
            2, (slab.start - seen.start) // 2, _SLAB // 2
        )

    half = network.coarse(context, [torch.cat(list(map(entered, slabs, around, strict=True)), 2)])
    for slab, seen in zip(slabs, around, strict=True):
        if (start := max(slab.start, wanted.start)) < (stop := min(slab.stop, wanted.stop)):
            logits = network.leave(
                half[:, :, seen.start // 2 : seen.stop // 2], network.stem(volume[:, :, seen])
            )
            yield slice(start, stop), logits[:, :, start - seen.start : stop - seen.start]


def _put_back(chances: Array, grid: Geometry, source: Geometry) -> tuple[Array, Array]:
    """Interpolate the probabilities, not the mask, and only where they amount to something."""
    mask, probability = np.zeros(source.shape, np.uint8), np.zeros(source.shape, np.float16)

    def put(corner: tuple[int, ...]) -> None:
        block = tuple(
            slice(n * _BLOCK, min((n + 1) * _BLOCK, side))
            for n, side in zip(corner, source.shape, strict=True)
        )
        target = source.crop(block)
        near = covering_box(target, grid)
        if chances[:, *near].max(initial=0) <= _NEGLIGIBLE:
            return
        aorta, coronary = (
            resample(part.astype(np.float32), grid.crop(near), target) for part in chances[:, *near]
        )
        either = (aorta + coronary) / _SURE
        mask[block] = np.where(either > 0.5, np.where(aorta > coronary, AORTA, CORONARY), 0)
        probability[block] = np.where(either > _NEGLIGIBLE / _SURE, np.minimum(either, 1), 0)

    with ThreadPoolExecutor(min(torch.get_num_threads(), 8)) as pool:
        list(pool.map(put, np.ndindex(*(-(-side // _BLOCK) for side in source.shape))))
    return mask, probability
