"""The values in a mask."""

from typing import Literal

from napari_vesselseg.scan.geometry import Array

Target = Literal["tree", "major", "segments"]

VESSEL = 255
AORTA, CORONARY = 1, 2
CT_CLASSES = {AORTA: "aorta", CORONARY: "coronary"}

# SYNTAX segments, numbered as in ARCADE.
_SEGMENTS = "1 2 3 4 5 6 7 8 9 9a 10 10a 11 12 12a 13 14 14a 15 16 16a 16b 16c 12b 14b"
SEGMENT_CLASSES = {value: f"segment {name}" for value, name in enumerate(_SEGMENTS.split(), 1)}


def ct_classes_in(values: Array) -> dict[int, str]:
    """What a CT mask's `values` mean. A lone 1 is the aorta in some data sets and a coronary in others."""
    return dict(CT_CLASSES) if values.max(initial=0) == CORONARY else {}


def value_of(name: str, classes: dict[int, str]) -> int | None:
    return next((value for value, meaning in classes.items() if meaning == name), None)
