"""Work on cases that are not open: segmenting ahead, and bringing in labels."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from napari_vesselseg.errors import Cancelled, ChoiceNeeded, VesselsegError
from napari_vesselseg.inference.process import Progress
from napari_vesselseg.inference.segment import modality_of, segment
from napari_vesselseg.io.pairing import masks_in
from napari_vesselseg.models.card import Modality
from napari_vesselseg.review.labels import mask_for
from napari_vesselseg.review.storage import StoredCase
from napari_vesselseg.review.study import Entry
from napari_vesselseg.scan import Scan, Segmentation
from napari_vesselseg.scan.labels import Target


@dataclass(frozen=True)
class Finder:
    """The user's choice of models, target and device."""

    models: dict[Modality, str]
    target: Target = "tree"
    device: str = "auto"

    def target_for(self, scan: Scan) -> Target:
        return "tree" if scan.kind == "volume" else self.target

    def find(
        self, scan: Scan, progress: Progress | None = None, cancel: threading.Event | None = None
    ) -> Segmentation:
        model = self.models.get(modality_of(scan))
        return segment(
            scan,
            model=model,
            target=self.target_for(scan),
            device=self.device,
            progress=progress,
            cancel=cancel,
        )


@contextmanager
def _saved(entry: Entry, stored: StoredCase) -> Iterator[None]:
    try:
        yield
        stored.save()
        entry.follow(stored)
    finally:
        stored.shelf.release()


def predict(entry: Entry, stored: StoredCase, finder: Finder, cancel: threading.Event | None = None) -> None:
    """Segment and save a case, unless it has a mask or a decision already."""
    document = stored.document
    if not (document.has_mask or document.decision):
        found = finder.find(document.scan, cancel=cancel)
        with _saved(entry, stored):
            document.set_prediction(found, finder.target_for(document.scan))


def for_each(
    entries: Iterable[Entry], work: Callable[[Entry], None], progress: Progress, cancel: threading.Event
) -> list[str]:
    """The failures. A question about labels goes to the caller, since its answer holds for every case."""
    entries, failures = list(entries), []
    for done, entry in enumerate(entries, 1):
        if cancel.is_set():
            raise Cancelled
        try:
            work(entry)
        except VesselsegError as error:
            if isinstance(error, ChoiceNeeded) and error.option == "labels":
                raise
            failures.append(str(error))
        progress(done / len(entries))
    return failures


def predict_all(
    entries: Iterable[Entry], finder: Finder, progress: Progress, cancel: threading.Event
) -> list[str]:
    new = (entry for entry in entries if entry.status == "new")
    return for_each(new, lambda entry: predict(entry, entry.open(), finder, cancel), progress, cancel)


def import_labels(
    entries: list[Entry], folder: Path, labels: str | None, progress: Progress, cancel: threading.Event
) -> list[str]:
    """Give each case the mask of its name in `folder`. A case that someone has worked on keeps its own."""
    masks = masks_in(folder, {entry.name for entry in entries})
    sources = {entry.case.path for entry in entries}
    masks = {name: path for name, path in masks.items() if path.absolute() not in sources}

    def bring_in(entry: Entry) -> None:
        stored = entry.open()
        if stored.document.edited or stored.document.decision:
            raise VesselsegError(
                entry.name, "it has been worked on, so it keeps its mask", "use Load mask to replace it"
            )
        mask = mask_for(stored.document.scan, masks[entry.name], labels)
        with _saved(entry, stored):
            stored.document.replace_mask(mask.mask, mask.classes)

    matched = [entry for entry in entries if entry.name in masks]
    if not matched:
        raise VesselsegError(folder, "no mask in it has the name of a case", "name each mask as its scan")
    unmatched = masks.keys() - {entry.name for entry in matched}
    return for_each(matched, bring_in, progress, cancel) + [
        f"{masks[name]}: no case has its name." for name in sorted(unmatched)
    ]
