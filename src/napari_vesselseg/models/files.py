"""A model file: float16 safetensors, with the card in the metadata."""

from collections.abc import Collection
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor, nn

from napari_vesselseg.atomic import replacing
from napari_vesselseg.errors import VesselsegError, reading
from napari_vesselseg.models.card import FORMAT_VERSION, METADATA_KEY, BavtSpec, CtnSpec, ModelCard, read_card
from napari_vesselseg.scan.labels import Target

Weights = dict[str, Tensor]


def build(spec: BavtSpec | CtnSpec, *, pretrained: bool = False, only_to_run: bool = False) -> nn.Module:
    """An untrained network. timm and MONAI each take seconds to import, so only the one needed is."""
    if isinstance(spec, BavtSpec):
        from napari_vesselseg.models.bavt import Bavt

        return Bavt(spec, pretrained=pretrained, only_to_run=only_to_run)
    from napari_vesselseg.models.ctn import Ctn

    return Ctn(spec)


def _weights_for(path: Path, card: ModelCard, target: Target) -> Weights:
    """The names of the second network's weights begin with "1/", and so on."""
    number = str(card.networks.get(target) or "")
    with reading(path), safe_open(path, "pt") as file:
        names = (key.rpartition("/") for key in file.keys())  # noqa: SIM118 - it is no dict
        return {name: file.get_tensor(own + slash + name) for own, slash, name in names if own == number}


def load_model(path: Path, target: Target = "tree", *, only_to_run: bool = False) -> nn.Module:
    """The network that gives `target`."""
    card = read_card(path)
    weights = _weights_for(path, card, target)
    try:
        network = build(card.architecture, only_to_run=only_to_run)
        network.load_state_dict(weights)
    except (RuntimeError, TypeError, ValueError) as error:
        raise VesselsegError(path, "its weights do not fit its card", "ask for a new copy") from error
    return network.eval()


def save_model(
    path: Path, network: nn.Module, card: ModelCard, kept: Collection[Target] = (), parent: Path | None = None
) -> None:
    """The outputs in `kept` go on coming from the networks that give them in the file `parent`."""
    weights = {
        name: (value.half() if value.is_floating_point() else value).contiguous().cpu()
        for name, value in network.state_dict().items()
    }
    networks: dict[Target, int] = {}
    if parent:
        old, numbers = read_card(parent), dict[int, int]()
        for target in kept:
            number = networks[target] = numbers.setdefault(old.networks.get(target, 0), len(numbers) + 1)
            weights |= {
                f"{number}/{name}": value for name, value in _weights_for(parent, old, target).items()
            }
    card = card.model_copy(update={"networks": networks, "format_version": FORMAT_VERSION})
    with replacing(path) as draft:
        draft.write_bytes(save(weights, {METADATA_KEY: card.model_dump_json()}))
