"""A contrast cardiac CT: an anatomy, and a scan of it on any grid.

Points are (up, back, left) in millimetres from the aortic root. A tube is rows of a point and a radius.
"""

from napari_vesselseg.simulate.ct.anatomy import Anatomy, make_anatomy
from napari_vesselseg.simulate.ct.protocol import Protocol
from napari_vesselseg.simulate.ct.scanner import expose
from napari_vesselseg.simulate.ct.scans import random_ct, simulate_ct

__all__ = ["Anatomy", "Protocol", "expose", "make_anatomy", "random_ct", "simulate_ct"]
