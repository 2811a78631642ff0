"""What is stored about a case: `case.json`."""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.scan import Geometry, Kind, Scan
from napari_vesselseg.scan.labels import Target

FORMAT_VERSION = 2
LEAST_PIXEL_MM, MOST_PIXEL_MM = 0.01, 5
RECORD_FILE = "case.json"

Status = Literal["new", "predicted", "in progress", "approved", "rejected"]
Role = Literal["mask", "marks", "prediction", "probability"]
FileName = Annotated[str, Field(pattern=r"^[a-z]+-\d+(\.[a-z]+)+$")]
PixelSize = Annotated[float, Field(ge=LEAST_PIXEL_MM, le=MOST_PIXEL_MM)]
Index = Annotated[tuple[FiniteFloat, ...], Field(min_length=2, max_length=3)]


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True)


class Coverage(_Stored):
    """What an approval vouches for. Outside it, an unmarked pixel is not known to be background."""

    frames: tuple[int, ...] | None = None
    """Of a cine, counting from 0."""
    extent: Literal["tree", "major"] | None = None
    """On X-ray."""
    classes: tuple[str, ...] | None = None
    """In CT."""


class Decision(_Stored):
    verdict: Literal["approved", "rejected"]
    reviewer: str
    time: datetime
    model: str | None
    covers: Coverage | None = None


class Basis(_Stored):
    """Where the mask came from, before any edit."""

    model: str | None = None
    target: Target = "tree"
    threshold: float = 0.5
    classes: dict[int, str] = {}
    doubt: float | None = None
    notes: tuple[str, ...] = ()


class Calibration(_Stored):
    """The reviewer's pixel size for an X-ray, which takes the place of the file's."""

    spacing_mm: tuple[PixelSize, PixelSize]
    source: str

    def of(self, geometry: Geometry) -> Geometry:
        return Geometry(geometry.shape, self.spacing_mm, self.source)


class Markers(_Stored):
    """Where the reviewer has a lesion's reference diameter read."""

    frame: int = 0
    lesion: Index
    placed: tuple[Index, Index]


class Record(_Stored):
    format_version: Literal[1, 2] = 2
    """Version 1 has no calibration or markers."""
    source: str
    """The name of the scan's file, or of its first slice, in the folder above the study folder."""
    part: str = ""
    """Which volume of that file, where it holds several."""
    kind: Kind
    shape: tuple[int, ...]
    fingerprint: tuple[float, ...]
    revision: int = 0
    saved: datetime | None = None
    files: dict[Role, FileName] = {}
    basis: Basis = Basis()
    edited: bool = False
    decision: Decision | None = None
    note: str = ""
    calibration: Calibration | None = None
    markers: tuple[Markers, ...] = ()

    @property
    def status(self) -> Status:
        if self.decision:
            return self.decision.verdict
        return "in progress" if self.edited else "predicted" if self.basis.model else "new"

    def describes(self, scan: Scan) -> bool:
        """Whether this is the scan that was reviewed. Decoders round differently, so near is enough."""
        tolerance = 0.004 * np.ptp(self.fingerprint) + 0.001 * np.abs(self.fingerprint).max()
        return (scan.kind, scan.shape) == (self.kind, self.shape) and np.allclose(
            fingerprint(scan), self.fingerprint, 0, tolerance
        )


def fingerprint(scan: Scan) -> tuple[float, ...]:
    """The means of 32 equal runs of every 101st pixel: enough to tell scans apart, and no picture of one."""
    sample = np.resize(scan.pixels.reshape(-1)[::101], (32, max(scan.pixels.size // 101 // 32, 1)))
    return tuple(float(f"{mean:.6g}") for mean in sample.mean(1, dtype=float))


def read_record(folder: Path) -> Record | None:
    path = folder / RECORD_FILE
    try:
        fields = json.loads(path.read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise VesselsegError(path, "a later release wrote this review", "upgrade napari-vesselseg")
        return Record.model_validate(fields)
    except FileNotFoundError, NotADirectoryError:
        return None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise VesselsegError(
            path, "this review cannot be read", "restore it, or move its folder away to start anew"
        ) from error
