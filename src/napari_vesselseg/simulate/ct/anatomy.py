"""One random chest."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from napari_vesselseg.scan import Array
from napari_vesselseg.simulate.ct.canvas import Canvas
from napari_vesselseg.simulate.ct.chest import paint_chest
from napari_vesselseg.simulate.ct.coronaries import grow_coronaries
from napari_vesselseg.simulate.ct.heart import paint_heart, shape_heart
from napari_vesselseg.simulate.ct.tissues import Tissue, Tubes


@dataclass(frozen=True, eq=False)
class Anatomy:
    tissues: Array
    """A Tissue for each voxel of `canvas.GRID`."""
    tubes: Array
    """Rows of a point, a radius and a Tissue. The aorta's are its axis, and are not drawn."""

    def rows_of(self, tissue: Tissue) -> Array:
        rows: Array = self.tubes[self.tubes[:, 4] == tissue, :4]
        return rows


def make_anatomy(seed: int, *, diseased: bool = True) -> Anatomy:
    """`diseased` allows stenoses, occlusions, calcium, stents and aortic disease, each by chance."""
    canvas = Canvas(np.random.default_rng([seed, 3]))
    heart = shape_heart(canvas)
    tubes: Tubes = defaultdict(list, {Tissue.AORTA: [heart.aorta]})
    paint_chest(canvas, heart, tubes)
    paint_heart(canvas, heart, tubes, diseased=diseased)
    grow_coronaries(canvas, heart, tubes, diseased=diseased)
    rows = [
        np.column_stack([tube, np.full(len(tube), tissue)]) for tissue, own in tubes.items() for tube in own
    ]
    return Anatomy(canvas.voxels(), np.concatenate(rows).astype(np.float32))
