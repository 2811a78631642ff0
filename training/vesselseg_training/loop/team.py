"""The processes that `torchrun` started, or this one alone."""

import os
from dataclasses import dataclass

import torch
from torch import distributed

from napari_vesselseg.inference.worker.devices import Backend, choose_backend


@dataclass(frozen=True)
class Team:
    backend: Backend
    rank: int = 0
    size: int = 1

    @classmethod
    def alone(cls, device: str, ndim: int) -> Team:
        return cls(choose_backend(device, ndim))

    @classmethod
    def join(cls, device: str, ndim: int) -> Team:
        size = int(os.environ.get("WORLD_SIZE", 1))
        if size == 1:
            return cls.alone(device, ndim)
        if device in ("auto", "cuda") and torch.cuda.is_available():
            device = f"cuda:{os.environ['LOCAL_RANK']}"
            torch.cuda.set_device(device)
        backend = choose_backend(device, ndim)
        distributed.init_process_group("nccl" if backend.device.type == "cuda" else "gloo")
        return cls(backend, distributed.get_rank(), size)

    @property
    def leads(self) -> bool:
        return self.rank == 0

    @property
    def helpers(self) -> int:
        """How many further processes cut this one's patches. On a CPU they would only take its cores."""
        return 0 if self.backend.device.type == "cpu" else min((os.cpu_count() or 1) // self.size, 12)

    def mean(self, values: torch.Tensor) -> torch.Tensor:
        if self.size > 1:
            distributed.all_reduce(values)
        return values / self.size

    def leave(self) -> None:
        if self.size > 1:
            distributed.barrier()
            distributed.destroy_process_group()
