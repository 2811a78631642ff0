"""A model's card: all that is needed to build it, and what it was trained and scored on."""

import json
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from safetensors import safe_open

from napari_vesselseg.errors import VesselsegError, reading
from napari_vesselseg.scan.labels import Target

FORMAT_VERSION = 2
METADATA_KEY = "vesselseg_card"
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.\-]{0,79}$"

Modality = Literal["xray", "ct"]
Width = Annotated[int, Field(ge=1, le=2048)]
Count = Annotated[int, Field(ge=1, le=48)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class BavtSpec(_Part):
    """The defaults are the paper's: ViT-B/16 and a plain decoder."""

    network: Literal["bavt"] = "bavt"
    backbone: str = Field("vit_base_patch14_dinov2", pattern=NAME_PATTERN)
    """A plain ViT in timm's registry. The pattern keeps out hub addresses and paths."""
    depth: Count | None = None
    """How many of the backbone's blocks to keep; None keeps all."""
    detail_path: bool = False
    decoder_widths: tuple[Width, Width, Width, Width] = (96, 64, 32, 16)
    outputs: tuple[Target, ...] = Field(("tree",), min_length=1)
    size_px: int = Field(512, ge=32, le=2048, multiple_of=16)
    """A frame is resized to this (bicubic) and z-scored."""

    @property
    def vessel_outputs(self) -> tuple[Target, ...]:
        """The targets that have a channel of vessel logits, in order."""
        return tuple(target for target in self.outputs if target != "segments")


class CtnSpec(_Part):
    network: Literal["ctn"] = "ctn"
    unet_widths: tuple[Width, Width, Width, Width, Width] = (16, 32, 64, 128, 192)
    swin_width: Width = 48
    swin_depths: tuple[Count, Count, Count, Count] = (2, 2, 6, 2)
    swin_heads: tuple[Count, Count, Count, Count] = (3, 6, 12, 24)
    swin_window: int = Field(4, ge=2, le=8)
    fusion: Literal["add", "concat"] = "add"
    fused: tuple[bool, bool, bool, bool] = (True, True, True, True)
    """Which encoder stages receive the Swin's features. With none, it is the U-Net alone."""
    outputs: tuple[Literal["tree"]] = ("tree",)
    spacing_mm: float = Field(0.6, ge=0.1, le=5)
    """A scan is resampled to this, in LPS."""
    resize_to: int | None = Field(None, ge=32, le=512, multiple_of=32)
    """Or it is resized to this many voxels each way, as in the paper."""
    window_hu: tuple[float, float] = (-200, 1000)
    centre_hu: float = 200
    scale_hu: float = Field(300, gt=0)
    least_tile: int = Field(128, ge=32, le=256, multiple_of=32)
    """32 Swin windows. On a smaller side MONAI shrinks the window and misreads its position bias."""


class Score(_Part):
    data: str
    metric: str
    value: float

    def __str__(self) -> str:
        return f"{self.metric} {self.value:.3f} on {self.data}"


class ModelCard(_Part):
    format_version: Literal[1, 2] = 2
    """Version 2 added fields, whose defaults are what version 1 meant."""
    name: str = Field(pattern=NAME_PATTERN)
    summary: str
    architecture: BavtSpec | CtnSpec = Field(discriminator="network")
    parent: str | None = None
    training: str
    terms: str
    scores: tuple[Score, ...] = ()
    scoring: str = ""
    limits: tuple[str, ...] = ()
    simulated: bool = False
    """Whether all that it knows of coronary arteries came from simulated scans."""
    networks: dict[Target, Annotated[int, Field(ge=0, le=2)]] = {}
    """Which of the file's networks gives each output; the first unless listed."""
    trained_on: tuple[str, ...] = ()
    """Short one-way digests of the pixels that it and its ancestors trained on, so that none is held out."""

    @property
    def about(self) -> str:
        return self.summary + " It learned from simulated scans, and improves with your own." * self.simulated

    @property
    def first_score(self) -> str:
        return str(self.scores[0]) if self.scores else ""

    @property
    def modality(self) -> Modality:
        return "xray" if isinstance(self.architecture, BavtSpec) else "ct"


def read_card(path: Path) -> ModelCard:
    with reading(path), safe_open(path, "numpy") as file:
        text = (file.metadata() or {}).get(METADATA_KEY)
        if text is None:
            raise VesselsegError(path, "it has no model card", "use a model that vesselseg wrote")
        if json.loads(text)["format_version"] > FORMAT_VERSION:
            raise VesselsegError(path, "a later release wrote this model", "upgrade napari-vesselseg")
        try:
            return ModelCard.model_validate_json(text)
        except ValidationError as error:
            where = ".".join(map(str, error.errors()[0]["loc"]))
            raise VesselsegError(path, f"its card has a bad {where}", "ask for a new copy") from error
