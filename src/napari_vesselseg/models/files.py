"""A model file: float16 safetensors, with the card in the metadata."""

from pathlib import Path

from safetensors.torch import load_file, save
from torch import nn

from napari_vesselseg.atomic import replacing
from napari_vesselseg.errors import VesselsegError, reading
from napari_vesselseg.models.card import METADATA_KEY, BavtSpec, CtnSpec, ModelCard, read_card


def build(spec: BavtSpec | CtnSpec) -> nn.Module:
    """An untrained network. timm and MONAI each take seconds to import, so only the one needed is."""
    if isinstance(spec, BavtSpec):
        from napari_vesselseg.models.bavt import Bavt

        return Bavt(spec)
    from napari_vesselseg.models.ctn import Ctn

    return Ctn(spec)


def load_model(path: Path) -> nn.Module:
    card = read_card(path)
    with reading(path):
        weights = load_file(path)
    try:
        network = build(card.architecture)
        network.load_state_dict(weights)
    except (RuntimeError, TypeError, ValueError) as error:
        raise VesselsegError(path, "its weights do not fit its card", "ask for a new copy") from error
    return network.eval()


def save_model(path: Path, network: nn.Module, card: ModelCard) -> None:
    weights = {
        name: (value.half() if value.is_floating_point() else value).contiguous().cpu()
        for name, value in network.state_dict().items()
    }
    with replacing(path) as draft:
        draft.write_bytes(save(weights, {METADATA_KEY: card.model_dump_json()}))
