"""A labelled case, before and after its pixels are read."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from napari_vesselseg.scan import Array, Scan
from napari_vesselseg.scan.labels import SEGMENT_CLASSES, Target


@dataclass(frozen=True, eq=False)
class Labelled:
    """One frame or volume, and what its label vouches for."""

    scan: Scan
    mask: Array = field(repr=False)
    covers: tuple[str, ...]
    """Of "tree", "major" and "segments" on X-ray; of "aorta" and "coronary" in CT."""
    content: str
    """The digest of the whole scan, which the frames of a cine share."""
    marks: Array | None = field(default=None, repr=False)
    """Where the reviewer edited and drew. Only an approved case has them."""

    @property
    def is_approved(self) -> bool:
        return self.marks is not None


@dataclass(frozen=True, eq=False)
class Example:
    name: str
    read: Callable[[], list[Labelled]]
    patient: str | None = field(default=None, repr=False)
    is_approved: bool = False


def outputs_taught(target: Target, mask: Array) -> tuple[str, ...]:
    """Segments are the major vessels with their names, where the mask has any."""
    if target != "segments":
        return (target,)
    return ("major", "segments") if ((mask > 0) & (mask <= len(SEGMENT_CLASSES))).any() else ("major",)


def content_of(pixels: Array) -> str:
    """A digest of the values, whatever their file's name, format and number type."""
    digest = hashlib.sha256()
    for part in pixels.reshape(-1, *pixels.shape[-2:]):
        digest.update(np.ascontiguousarray(part, np.float32).data)
    return digest.hexdigest()[:12]
