"""Pack trained weights and a card into one model file.

    python -m vesselseg_training.pack CARD.toml WEIGHTS.safetensors MODEL.safetensors

WEIGHTS may be a model file itself, which gives it a new card with the old `trained_on`.
"""

import tomllib
from contextlib import suppress
from pathlib import Path

import typer
from safetensors.torch import load_file

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.models.card import ModelCard, read_card
from napari_vesselseg.models.files import build, save_model


def pack(card_file: Path, weights_file: Path, model_file: Path) -> None:
    """Check that the weights fit the card's architecture, and write the two as one file."""
    card = ModelCard.model_validate(tomllib.loads(card_file.read_text("utf-8-sig")))
    with suppress(VesselsegError):  # bare weights have no card
        card = card.model_copy(update={"trained_on": read_card(weights_file).trained_on})
    network = build(card.architecture)
    network.load_state_dict(load_file(weights_file))
    save_model(model_file, network, card)


if __name__ == "__main__":
    typer.run(pack)
