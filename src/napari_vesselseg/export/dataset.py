"""Approved cases in nnU-Net's layout, under neutral numbers."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from napari_vesselseg.analysis.measuring.wording import RESEARCH_ONLY
from napari_vesselseg.atomic import replacing
from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.export.destination import Destination
from napari_vesselseg.export.subject import Exported
from napari_vesselseg.io.files import write_array
from napari_vesselseg.scan import Array
from napari_vesselseg.scan.labels import AORTA, CORONARY, SEGMENT_CLASSES


@dataclass(frozen=True)
class _Set:
    """Cases whose approvals cover different things cannot share one: what is unmarked is not background."""

    name: str
    labels: tuple[str, ...]
    values: tuple[int, ...] | None = None
    """The mask's value for each label. Without them, any value is the one label."""

    @property
    def is_ct(self) -> bool:
        return "CT" in self.name

    def relabelled(self, mask: Array) -> Array:
        table = np.zeros(256, np.uint8)
        table[list(self.values or range(1, 256))] = range(1, len(self.values) + 1) if self.values else 1
        labels: Array = table[mask]
        return labels


_TREE, _MAJOR = _Set("Dataset501_XrayTree", ("vessel",)), _Set("Dataset502_XrayMajor", ("vessel",))
_SEGMENTS = _Set("Dataset503_XraySegments", tuple(SEGMENT_CLASSES.values()), tuple(SEGMENT_CLASSES))
_CT = {
    ("aorta", "coronary"): _Set("Dataset504_CT", ("aorta", "coronary"), (AORTA, CORONARY)),
    ("coronary",): _Set("Dataset505_CTCoronary", ("coronary",), (CORONARY,)),
    ("aorta",): _Set("Dataset506_CTAorta", ("aorta",), (AORTA,)),
}


def frames_for_training(case: Exported) -> list[int]:
    covers = case.document.decision.covers if case.is_approved and case.document.decision else None
    return list(covers.frames or (0,)) if covers else []


class DataSets:
    def __init__(self, to: Destination, withheld: frozenset[int]) -> None:
        """`withheld` holds the numbers of the cases to leave out."""
        self._to, self._withheld = to, withheld
        self._counts: dict[_Set, int] = {}

    def add(self, case: Exported) -> None:
        scan, decision = case.scan, case.document.decision
        if not (case.is_approved and decision and (covers := decision.covers)):
            return
        is_named = (
            covers.extent == "major"
            and bool(case.classes)
            and case.classes.items() <= SEGMENT_CLASSES.items()
        )
        if covers.classes:
            chosen = _CT[tuple(sorted(covers.classes))]
        else:
            chosen = _SEGMENTS if is_named else _MAJOR if covers.extent == "major" else _TREE
        self._to.check(Path(chosen.name, "dataset.json"))
        self._counts.setdefault(chosen, 0)
        for frame in [] if case.number in self._withheld else frames_for_training(case):
            one, stem = scan.frame(frame), f"case_{case.number:04}" + f"_f{frame:03}" * (scan.kind == "cine")
            arrays = {
                f"imagesTr/{stem}_0000": one.pixels if chosen.is_ct else _as_picture(one.pixels),
                f"labelsTr/{stem}": chosen.relabelled(case.document.segmentation.frame(frame).mask),
            }
            for name, values in arrays.items():
                write_array(
                    self._to.claim(Path(chosen.name, name + _suffix(chosen))), values, one.kind, one.geometry
                )
            self._counts[chosen] += 1

    def finish(self) -> None:
        if not self._counts:
            raise VesselsegError(
                "The nnU-Net data set", "no approved case went into it", "approve some first"
            )
        for chosen, count in self._counts.items():
            self._drop_earlier(chosen)
            if not (count or (self._to.folder / chosen.name).exists()):
                continue
            description = {
                "channel_names": {"0": "CT" if chosen.is_ct else "X-ray"},
                "labels": {name: value for value, name in enumerate(("background", *chosen.labels))},
                "numTraining": count,
                "file_ending": _suffix(chosen),
                "description": f"Masks approved in napari-vesselseg. {RESEARCH_ONLY}.",
            }
            with replacing(self._to.claim(Path(chosen.name, "dataset.json"))) as draft:
                draft.write_text(json.dumps(description, indent=1), "utf-8")

    def _drop_earlier(self, chosen: _Set) -> None:
        """Of an export that this one replaces: their cases may now be withheld, or not approved."""
        for path in set((self._to.folder / chosen.name).glob("*Tr/case_[0-9]*")) - set(self._to.written):
            if self._to.overwrite and path.resolve() not in self._to.sources:
                path.unlink()


def _suffix(chosen: _Set) -> str:
    return ".nii.gz" if chosen.is_ct else ".png"


def _as_picture(pixels: Array) -> Array:
    """PNG holds 8 or 16 unsigned bits."""
    if pixels.dtype in (np.uint8, np.uint16):
        return pixels
    return np.interp(pixels, (pixels.min(), pixels.max()), (0, 65535)).round().astype(np.uint16)
