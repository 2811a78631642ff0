"""Find the vessels in a scan."""

import threading
from dataclasses import asdict
from os import PathLike

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.inference.checks import check_scan, explain_result
from napari_vesselseg.inference.process import Progress, shared_process
from napari_vesselseg.models.card import Modality
from napari_vesselseg.models.store import Model, chosen_name, find_model
from napari_vesselseg.scan import Scan, Segmentation
from napari_vesselseg.scan.labels import CT_CLASSES, SEGMENT_CLASSES, VESSEL, Target

_SCANS = {"xray": "X-ray angiograms", "ct": "CT"}


def modality_of(scan: Scan) -> Modality:
    return "ct" if scan.kind == "volume" else "xray"


def segment(
    scan: Scan,
    *,
    model: str | PathLike[str] | None = None,
    target: Target = "tree",
    device: str = "auto",
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> Segmentation:
    """The mask of `scan`, on its own grid.

    `model` is a stored model's name or a model file, and `device` is "auto", "cpu", "cuda", "cuda:N"
    or "mps". `progress` is called with the share done. Setting `cancel` raises `errors.Cancelled`.
    """
    if not isinstance(scan, Scan):
        raise TypeError(f"segment() takes the Scan that load() returns, not a {type(scan).__name__}")
    found = _model_for(scan, model, target)
    notes = check_scan(scan)
    request = {
        "model": str(found.path),
        "device": device,
        "target": target,
        "kind": scan.kind,
        "geometry": asdict(scan.geometry),
        "pixels": scan.pixels,
        "exposed": scan.exposed,
    }
    reply = shared_process().ask(scan.origin, request, progress, cancel)
    classes = (
        CT_CLASSES
        if scan.kind == "volume"
        else SEGMENT_CLASSES
        if target == "segments"
        else {VESSEL: "vessel"}
    )
    return Segmentation(
        reply["mask"],
        scan.kind,
        scan.geometry,
        classes=dict(classes),
        probability=reply["probability"],
        name=scan.name,
        model=found.name,
        device=reply["device"],
        notes=(*notes, *reply["notes"], *explain_result(scan, reply["mask"], reply["probability"])),
    )


def warm_up(model: str | PathLike[str], device: str = "auto") -> str:
    """Load a model ahead of its use, and name the device that it will run on."""
    found = find_model(model)
    return str(shared_process().ask(found.name, {"model": str(found.path), "device": device})["device"])


def _model_for(scan: Scan, name: str | PathLike[str] | None, target: Target) -> Model:
    modality = modality_of(scan)
    model = find_model(name or chosen_name(modality))
    if model.card.modality != modality:
        cause = f"the model {model.name} is for {_SCANS[model.card.modality]}"
        raise VesselsegError(scan.origin, cause, f"choose one for {_SCANS[modality]}")
    if target not in (outputs := model.card.architecture.outputs):
        raise VesselsegError(
            scan.origin, f"the model {model.name} has no target {target}", f"use {' or '.join(outputs)}"
        )
    return model
