"""What crosses the pipes to the model process: a line of JSON, then raw arrays. Nothing is pickled."""

import json
from typing import IO, Any

import numpy as np

from napari_vesselseg.scan import Array

Message = dict[str, Any]

_CHUNK = 1 << 24


def send(pipe: IO[bytes], message: Message) -> None:
    arrays = {key: value for key, value in message.items() if isinstance(value, np.ndarray)}
    plain = {key: value for key, value in message.items() if key not in arrays}
    layout = {key: (array.dtype.str, array.shape) for key, array in arrays.items()}
    pipe.write(json.dumps([plain, layout]).encode() + b"\n")
    for array in arrays.values():
        data = _bytes_of(np.ascontiguousarray(array))
        for start in range(0, len(data), _CHUNK):
            pipe.write(data[start : start + _CHUNK])
    pipe.flush()


def receive(pipe: IO[bytes]) -> Message:
    """Raises EOFError when the other side has gone."""
    line = pipe.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    plain, layout = json.loads(line)
    arrays = {key: np.empty(shape, dtype) for key, (dtype, shape) in layout.items()}
    for array in arrays.values():
        if pipe.readinto(_bytes_of(array)) != array.nbytes:  # type: ignore[attr-defined]
            raise EOFError
    return {**plain, **arrays}


def _bytes_of(array: Array) -> memoryview:
    return array.reshape(-1).view(np.uint8).data
