from pathlib import Path

import pytest
from vesselseg_training.pack import pack

from napari_vesselseg.models.store import find_model

CARDS = Path(__file__).parents[2] / "training" / "cards"


@pytest.mark.parametrize("name", ["bavt", "ctn"])
def test_the_shipped_files_are_their_cards_packed(tmp_path, name):
    shipped = find_model(name).path
    pack(CARDS / f"{name}.toml", shipped, tmp_path / "again.safetensors")
    assert (tmp_path / "again.safetensors").read_bytes() == shipped.read_bytes()
