import json

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from napari_vesselseg import VesselsegError, segment
from napari_vesselseg.models.card import METADATA_KEY, read_card
from napari_vesselseg.models.files import load_model
from napari_vesselseg.models.store import choose_model, chosen_name, find_model, import_model, list_models


def with_card(path, **changes):
    card = find_model("bavt").card.model_dump()
    card |= changes | {"architecture": card["architecture"] | changes.get("architecture", {})}
    save_file({"x": np.zeros(1)}, path, {METADATA_KEY: json.dumps(card)})
    return path


def test_shipped_models_fit_their_cards_and_the_size_limit():
    models = list_models()
    assert [(model.name, model.card.modality) for model in models] == [("bavt", "xray"), ("ctn", "ct")]
    assert sum(model.path.stat().st_size for model in models) < 50e6
    for model in models:
        assert model.card.scores
        assert model.card.limits
        assert all(torch.isfinite(p).all() for p in load_model(model.path).parameters())


def test_an_imported_model_can_be_chosen_and_is_then_used(angiogram):
    with pytest.raises(VesselsegError, match="already stored"):
        import_model(find_model("bavt").path)
    import_model(find_model("bavt").path, "ours")
    choose_model("ours")
    assert (chosen_name("xray"), chosen_name("ct")) == ("ours", "ctn")
    assert segment(angiogram[0]).model == "ours"


def test_a_name_cannot_leave_the_store():
    with pytest.raises(VesselsegError, match="not a usable name"):
        import_model(find_model("bavt").path, "../elsewhere")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 3}, "later release"),
        ({"architecture": {"backbone": "hf-hub:a/b"}}, "bad architecture.bavt.backbone"),
    ],
)
def test_bad_cards_are_refused(tmp_path, changes, cause):
    with pytest.raises(VesselsegError, match=cause):
        read_card(with_card(tmp_path / "m.safetensors", **changes))


def test_weights_that_do_not_fit_and_pickles_are_refused(tmp_path, angiogram):
    torch.save({"x": torch.zeros(1)}, tmp_path / "m.pt")
    for path, cause in (
        (tmp_path / "m.pt", "damaged"),
        (with_card(tmp_path / "m.safetensors"), "do not fit"),
    ):
        with pytest.raises(VesselsegError, match=cause):
            segment(angiogram[0], model=path)


def test_a_card_of_format_version_1_still_opens(tmp_path):
    card = {"format_version": 1, "name": "old", "summary": "", "training": "", "terms": ""}
    save_file(
        {"x": np.zeros(1)},
        tmp_path / "m",
        {METADATA_KEY: json.dumps(card | {"architecture": {"network": "ctn"}})},
    )
    opened = read_card(tmp_path / "m")
    assert (opened.networks, opened.trained_on, opened.architecture.resize_to) == ({}, (), None)
