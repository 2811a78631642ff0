"""Add vessel: two clicks."""

import numpy as np
from numpy.typing import ArrayLike

from napari_vesselseg.analysis.voxels import nearest
from napari_vesselseg.editing.edit import Edit, Subject
from napari_vesselseg.editing.lumen import read_lumen
from napari_vesselseg.editing.path import find_path
from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.scan import Array
from napari_vesselseg.scan.geometry import length_in_words


def add_vessel(subject: Subject, start: ArrayLike, end: ArrayLike) -> Edit:
    """Where no contrast supports the path it is only a hairline, so that an occlusion never looks healthy."""
    first, last = subject.point(start), subject.point(end)
    if np.linalg.norm(last - first) < subject.spacing.min():
        raise VesselsegError(
            "The two points", "they are in the same place", "choose one at each end of the vessel"
        )
    lumen = read_lumen(subject, find_path(subject, first, last))
    tube = np.column_stack([lumen.centres, lumen.radii * lumen.supported])
    tube[:, -1] = _without_overhang(tube[:, -1], subject.scale)
    voxels = subject.inside(np.vstack([np.append(first, 0), tube, np.append(last, 0)]))
    voxels = voxels[subject.mask[voxels.at] == 0]
    rows = nearest(lumen.centres, voxels.points)[1]
    drawn = ~lumen.supported[rows]
    warning = ""
    if drawn.any():
        length = length_in_words(len(np.unique(rows[drawn])) * subject.scale, subject.geometry.unit)
        warning = f"No contrast supports {length} of this path. It may be an occlusion, so it is a hairline."
    return Edit(voxels.indices, subject.values_for(voxels), drawn, warning)


def _without_overhang(radii: Array, step: float) -> Array:
    """A tube is a row of balls, and a wide one would fill in the narrowing next to it."""
    apart = step * np.subtract.outer(np.arange(len(radii)), np.arange(len(radii)))
    fitting: Array = np.hypot(radii, apart).min(1)
    return fitting
