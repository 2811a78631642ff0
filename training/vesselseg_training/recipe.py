"""A recipe: everything that decides a training run. Nothing here imports torch."""

import math
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from napari_vesselseg.errors import VesselsegError, reading
from napari_vesselseg.models.card import NAME_PATTERN, BavtSpec, CtnSpec
from napari_vesselseg.scan.labels import Target

_BUNDLED = Path(__file__).parent / "recipes"

Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1e6)]
Factor = Annotated[float, Field(ge=0.05, le=20)]
Count = Annotated[int, Field(ge=1, le=100_000_000)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True)


class Augment(_Table):
    """A share is the chance that it is applied. By default nothing is."""

    rotation_deg: float = Field(0, ge=0, le=180)
    zoom: tuple[Factor, Factor] = (1, 1)
    shift: Share = 0
    """The most that a frame moves, as a share of its half width."""
    flip: Share = 0
    """For each axis of a frame. A flipped frame teaches no segment names."""
    elastic: Share = 0
    narrowed: Share = 0
    """A labelled vessel of a frame is squeezed, with its label, into a stenosis."""
    gamma: tuple[Factor, Factor] = (1, 1)
    clahe: Share = 0
    quality: Share = 0
    """For each of shading, contrast, subtraction, sharpness, resolution and noise; in CT, a floor at 0 HU."""
    overlays: Share = 0
    """For each of a shutter, a border and burnt-in text."""
    washed_out: Share = 0
    """The whole tree is painted out of a frame, as before the contrast arrives."""


class Data(_Table):
    path: str | None = None
    """A data set's folder, absolute or relative to `--data`."""
    simulated: Count | None = None
    """Or this many simulated angiograms or hearts."""
    share: float = Field(1, gt=0, le=1e6)
    """How often it is drawn from, beside the others."""
    target: Target = "tree"
    """What X-ray labels mark. "segments" is the major vessels with their names."""
    labels: str | None = None
    """What a CT label's values 1, 2 mean, such as "aorta,coronary"."""
    patients: str | None = None
    """A CSV that groups the cases by patient."""
    augment: Augment | None = None
    """Instead of the recipe's."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.path is None) == (self.simulated is None):
            raise ValueError("give either path or simulated")
        return self


class Loss(_Table):
    """The weight of each term."""

    cross_entropy: Weight = 1
    class_weights: tuple[Factor, Factor, Factor] = (1, 1, 1)
    """Of background, aorta and coronary, in CT's cross-entropy."""
    dice: Weight = 0
    lovasz: Weight = 0
    cldice: Weight = 0
    boundary: Weight = 0
    boundary_form: Literal["printed", "signed", "capped"] = "capped"
    boundary_cap_px: float = Field(8, gt=0, le=1e4)
    names: Weight = 0.1
    """Cross-entropy of the segment names."""


class Optimiser(_Table):
    kind: Literal["adam", "adamw", "muon"] = "adamw"
    learning_rate: float = Field(1e-4, gt=0, le=1)
    transformer_rate: float | None = Field(None, gt=0, le=1)
    """For the ViT or the Swin, where it differs."""
    weight_decay: Share = 0
    clip: float | None = Field(None, gt=0, le=1e6)
    """The most that the gradient's norm may be."""


class Schedule(_Table):
    steps: Count | None = None
    epochs: Count | None = None
    minutes: float | None = Field(None, gt=0, le=1e6)
    """If the steps would take longer, the schedule is shortened to end then."""
    batch: int = Field(1, ge=1, le=4096)
    """Patches in one pass of one process."""
    accumulate: int = Field(1, ge=1, le=4096)
    """Passes in one step."""
    warm_up: int = Field(0, ge=0)
    """Steps over which the learning rate rises."""
    decay: Literal["cosine", "quarters", "linear"] = "cosine"
    """"quarters" divides the rate by 10 after each; "linear" holds it until `decay_from`."""
    decay_from: Share = 0
    patch: int | None = Field(None, ge=32, le=2048, multiple_of=32)
    """The side of a patch. Without it, frames and resized volumes are whole."""
    late_from: Share = 1
    """The share of the run after which `late_patch` takes its place."""
    late_patch: int | None = Field(None, ge=32, le=2048, multiple_of=32)
    freeze_norms_from: Share = 1
    """The share of the run after which batch norm keeps its statistics."""
    held_out: float = Field(0, ge=0, le=0.9)
    """The share of patients that is kept for validation."""
    keep: Literal["last", "best"] = "last"
    """"best" has the lowest validation loss."""
    checkpoint_seconds: float = Field(60, ge=0)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.steps is None) == (self.epochs is None):
            raise ValueError("give either steps or epochs")
        if self.keep == "best" and not self.held_out:
            raise ValueError('keep = "best" needs a held_out share')
        return self

    def rate(self, step: int, done: float) -> float:
        """The share of the full learning rate for a step, counted from 0, when the run is `done`."""
        if self.decay == "linear":
            left = min(1, (1 - done) / max(1 - self.decay_from, 1e-9))
        else:
            left = 0.1 ** int(4 * done) if self.decay == "quarters" else 0.5 + 0.5 * math.cos(math.pi * done)
        return left * min(1, (step + 1) / (self.warm_up + 1))


class Recipe(_Table):
    name: str = Field(pattern=NAME_PATTERN)
    summary: str = ""
    terms: str = "Research use only."
    seed: int = Field(0, ge=0)
    start: str = "random"
    """"random"; "backbone", which downloads the ViT's weights; or a model's name or file."""
    architecture: Annotated[BavtSpec | CtnSpec, Field(discriminator="network")] | None = None
    data: tuple[Data, ...] = Field(min_length=1)
    augment: Augment = Augment()
    loss: Loss = Loss()
    optimiser: Optimiser = Optimiser()
    schedule: Schedule

    @property
    def parent(self) -> str | None:
        return None if self.start in ("random", "backbone") else self.start

    @model_validator(mode="after")
    def _one_architecture(self) -> Self:
        if (self.parent is None) == (self.architecture is None):
            raise ValueError("give either [architecture] or a model as start")
        return self


def bundled_recipes() -> list[str]:
    return sorted(path.stem for path in _BUNDLED.glob("*.toml"))


def read_recipe(name_or_file: str | Path, changes: dict[str, Any] | None = None) -> Recipe:
    """A bundled recipe or a TOML file, with `changes` laid over it."""
    try:
        return Recipe.model_validate(_merged(_tables(name_or_file, Path(), ()), changes or {}))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        problem = {"extra_forbidden": "no such setting", "missing": "it is missing"}.get(first["type"])
        problem = problem or first["msg"].removeprefix("Value error, ")
        value = "" if isinstance(first["input"], dict) else f" = {first['input']!r}"
        cause = f"{where or 'the recipe'}{value} is wrong ({problem[0].lower()}{problem[1:]})"
        raise VesselsegError(name_or_file, cause, "mend the recipe") from error


def parse_changes(settings: list[str]) -> dict[str, Any]:
    """Lines of TOML, such as "schedule.steps = 100". A value that TOML cannot read is taken as text."""
    changes: dict[str, Any] = {}
    for setting in settings:
        key, _, text = setting.partition("=")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text.strip()
        for part in reversed(key.strip().split(".")):
            value = {part: value}
        changes = _merged(changes, value)
    return changes


def _tables(name_or_file: str | Path, folder: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    """A recipe's tables over those of the recipe that it `extends`."""
    is_bundled = str(name_or_file) in bundled_recipes()
    path = (_BUNDLED / f"{name_or_file}.toml" if is_bundled else folder / name_or_file).resolve()
    if not path.is_file():
        known = ", ".join(bundled_recipes())
        raise VesselsegError(name_or_file, "there is no such recipe", f"give a TOML file, or one of {known}")
    if path in children:
        raise VesselsegError(path, "it extends itself", "mend the recipe")
    with reading(path):
        try:
            tables = tomllib.loads(path.read_text("utf-8-sig"))
        except ValueError as error:
            raise VesselsegError(path, f"it is not TOML in UTF-8 ({error})", "mend the recipe") from error
    if base := tables.pop("extends", None):
        return _merged(_tables(str(base), path.parent, (*children, path)), tables)
    return tables


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for one, other in (("steps", "epochs"), ("epochs", "steps")):
        if one in changes:
            merged.pop(other, None)
    if changes.get("start", "random") not in ("random", "backbone"):
        merged.pop("architecture", None)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _merged(merged[key], value) if both_tables else value
    return merged
