"""A network's pass as a CUDA graph. For one frame, launching its kernels takes longer than running them."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from napari_vesselseg.inference.worker.devices import Backend


@lru_cache(maxsize=3)
def replayed(network: nn.Module, backend: Backend, shape: torch.Size) -> Callable[[Tensor], Any]:
    """`network`, for inputs of one shape. Each call writes over the results of the last."""
    given, graph = torch.zeros(shape, device=backend.device, dtype=backend.dtype), torch.cuda.CUDAGraph()
    with torch.cuda.device(backend.device):
        network(given)  # libraries set themselves up on first use, which cannot be recorded
        with torch.cuda.graph(graph, stream=torch.cuda.Stream()):
            results = network(given)

    def replay(frames: Tensor) -> Any:
        given.copy_(frames)
        graph.replay()
        return results

    return replay
