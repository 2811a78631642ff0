"""What a new model takes over from its parent."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from torch import nn

from napari_vesselseg.inference.worker import engine
from napari_vesselseg.models.card import BavtSpec, CtnSpec, ModelCard
from napari_vesselseg.models.files import save_model
from napari_vesselseg.models.store import Model
from napari_vesselseg.scan.labels import Target
from vesselseg_training.data.cache import Item, Teacher


def teacher_of(model: Path, device: str, target: Target = "tree") -> Teacher:
    return lambda scan: engine.run(model, scan, target, device, lambda _: None).mask


def kept_outputs(spec: BavtSpec | CtnSpec, trained: Sequence[Item]) -> list[Target]:
    """The outputs of BAVT that no label covers. They stay with the parent's network, and so cannot drift."""
    covered = {name for item in trained for name in item.covers}
    return [target for target in spec.outputs if target not in covered] if isinstance(spec, BavtSpec) else []


def save_descendant(
    path: Path,
    network: nn.Module,
    spec: BavtSpec | CtnSpec,
    parent: Model | None,
    trained: Sequence[Item],
    about: dict[str, Any],
) -> None:
    """`about` holds the card's words and scores."""
    real = [item for item in trained if item.content]
    saw_coronaries = any(item.covers != ("aorta",) for item in real)
    inherited = {
        "architecture": spec,
        "parent": parent.name if parent else None,
        "limits": parent.card.limits if parent else (),
        "simulated": not saw_coronaries and (parent.card.simulated if parent else not real),
        "trained_on": sorted({*(item.content for item in real), *(parent.card.trained_on if parent else ())}),
    }
    card = ModelCard.model_validate(inherited | about)
    save_model(path, network, card, kept_outputs(spec, trained), parent.path if parent else None)
