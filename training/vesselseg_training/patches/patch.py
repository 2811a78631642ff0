"""What the network is shown in training, and what it should answer."""

from typing import NamedTuple, Protocol

import numpy as np
from torch import Tensor

NO_NAME = -1


class Patch(NamedTuple):
    """One patch, or a batch of them."""

    image: Tensor
    truth: Tensor
    """From 0 to 1, with a channel for each vessel output or CT class."""
    known: Tensor
    """Where `truth` holds. Both travel in a small type, and become float32 on the device."""
    names: Tensor
    """For a frame, each fourth pixel's segment, counted from 0, or NO_NAME."""


class Source(Protocol):
    def __len__(self) -> int: ...

    def cut(self, index: int, side: int | None, random: np.random.Generator) -> Patch:
        """An augmented patch of the case `index`; without `side`, the whole case."""
