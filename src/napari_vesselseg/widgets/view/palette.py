"""Colours. The error colours stay apart in all three kinds of colour blindness."""

from napari.utils.colormaps import label_colormap

from napari_vesselseg.analysis.boundary import Error
from napari_vesselseg.scan import Kind
from napari_vesselseg.scan.labels import AORTA, CORONARY, SEGMENT_CLASSES, VESSEL

ERRORS: dict[int, str] = {
    Error.WIDE: "#ffb066",
    Error.VERY_WIDE: "#d43d00",
    Error.NARROW: "#8fd4ff",
    Error.VERY_NARROW: "#1f5bff",
    Error.MISSED: "#ffff33",
    Error.INVENTED: "#8a1a78",
}
UNCERTAINTY = {1: "#c9a0ff", 2: "#ffe94d"}
SUPPORTED, UNSUPPORTED = 1, 2
PREVIEW = {SUPPORTED: "#4dc3ff", UNSUPPORTED: "#ff4d00"}
ANY_VESSEL = "#00e0b0"
CHOSEN = "#ff5fd2"
AGREEMENT = "#a8a8a8"
CENTRELINE, JUNCTION, END = "#ffffff", "#ffd000", "#1f8bff"


def class_colours(kind: Kind) -> dict[int, str]:
    if kind == "volume":
        return {AORTA: "#e69f00", CORONARY: ANY_VESSEL}
    shades = label_colormap(len(SEGMENT_CLASSES) + 1).colors[1:, :3] * 0.75 + 0.25
    named = {
        value: "#" + bytes((shade * 255).astype("u1")).hex()
        for value, shade in zip(SEGMENT_CLASSES, shades, strict=False)
    }
    return {VESSEL: ANY_VESSEL, **named}
