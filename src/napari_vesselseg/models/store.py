"""The models on this machine: those shipped, and those the user imported."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import BaseModel

from napari_vesselseg.atomic import replacing
from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.models.card import Modality, ModelCard, read_card

SUFFIX = ".safetensors"
_SHIPPED = Path(__file__).parent / "weights"
_DEFAULTS: dict[Modality, str] = {"xray": "bavt", "ct": "ctn"}


@dataclass(frozen=True)
class Model:
    name: str
    path: Path
    card: ModelCard


class _Choices(BaseModel):
    format_version: Literal[1] = 1
    models: dict[Modality, str] = {}


def home() -> Path:
    return Path(os.environ.get("VESSELSEG_HOME") or user_data_path("napari-vesselseg", appauthor=False))


def _paths() -> dict[str, Path]:
    folders = (home() / "models", _SHIPPED)
    return {path.stem: path for folder in folders for path in sorted(folder.glob(f"*{SUFFIX}"))}


def list_models() -> list[Model]:
    """The models that can be read. A damaged one is reported when it is asked for."""
    models = []
    for name in sorted(_paths()):
        with suppress(VesselsegError):
            models.append(find_model(name))
    return models


def find_model(name_or_file: str | os.PathLike[str]) -> Model:
    known = _paths()
    path = known.get(str(name_or_file), Path(name_or_file))
    if not path.is_file():
        raise VesselsegError(
            name_or_file, "there is no such model", f"give a model file, or one of {', '.join(known)}"
        )
    return Model(path.stem, path.resolve(), read_card(path))


def _choices() -> _Choices:
    path = home() / "choices.json"
    try:
        return _Choices.model_validate_json(path.read_bytes()) if path.exists() else _Choices()
    except (OSError, ValueError) as error:
        raise VesselsegError(
            path, "it cannot be read", "delete it to go back to the shipped models"
        ) from error


def chosen_name(modality: Modality) -> str:
    return _choices().models.get(modality, _DEFAULTS[modality])


def choose_model(name: str) -> Model:
    """Make a stored model the one used for its kind of scan."""
    model = find_model(name)
    if name not in _paths():
        raise VesselsegError(name, "it is not in the store", "import it first")
    choices = _Choices(models=_choices().models | {model.card.modality: name})
    with replacing(home() / "choices.json") as draft:
        draft.write_text(choices.model_dump_json(indent=2), "utf-8")
    return model


def import_model(file: Path, name: str | None = None) -> Model:
    """Copy a model file into the store, under its card's name unless another is given."""
    card = read_card(file)
    name = name or card.name
    if not name.replace("-", "").replace("_", "").replace(".", "").isalnum():
        raise VesselsegError(name, "it is not a usable name", "use letters, digits, dots, - and _")
    if name.lower() in map(str.lower, _paths()):
        raise VesselsegError(file, f"a model named {name} is already stored", "give another with --name")
    copy_model(file, home() / "models" / (name + SUFFIX))
    return find_model(name)


def copy_model(file: Path, copy: Path) -> None:
    with replacing(copy) as draft:
        shutil.copyfile(file, draft)
