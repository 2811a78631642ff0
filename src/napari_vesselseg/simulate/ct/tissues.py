"""What a chest is made of."""

from enum import IntEnum, auto

from napari_vesselseg.scan import Array


class Tissue(IntEnum):
    LUNG = 0
    FAT = auto()
    MUSCLE = auto()
    LIVER = auto()
    CORTEX = auto()
    MARROW = auto()
    CARTILAGE = auto()
    MYOCARDIUM = auto()
    LEFT_VENTRICLE = auto()
    LEFT_ATRIUM = auto()
    RIGHT_ATRIUM = auto()
    RIGHT_VENTRICLE = auto()
    PULMONARY_ARTERY = auto()
    VENA_CAVA = auto()
    VALVE = auto()
    AORTA = auto()
    FALSE_LUMEN = auto()
    """Thrombus or a dissection's second channel. It counts as aorta, as in public labels."""
    ARTERY = auto()
    """Any but the aorta and the coronaries."""
    VEIN = auto()
    PLAQUE = auto()
    CORONARY = auto()
    CALCIUM = auto()
    METAL = auto()


Tubes = dict[Tissue, list[Array]]
"""Structures too thin for the canvas. They are all drawn alike, so that none is known by its drawing."""
