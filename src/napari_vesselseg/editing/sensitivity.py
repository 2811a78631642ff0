"""Taking more or less of what the model saw, away from the reviewer's edits."""

import numpy as np

from napari_vesselseg.analysis.uncertainty import above
from napari_vesselseg.analysis.voxels import Voxels, nearest
from napari_vesselseg.editing.edit import Edit
from napari_vesselseg.scan import Array, Segmentation
from napari_vesselseg.scan.labels import CORONARY, VESSEL

MODEL_THRESHOLD = 0.5
_KEEP_CLEAR_VOXELS = 4


def rethreshold(model: Segmentation, edited: Array, old: float, new: float) -> Edit:
    """The change from threshold `old` to `new`, in every frame.

    Voxels near an edit stay as they are, or a removed branch would come back as its own outline.
    """
    assert model.probability is not None
    # Frames are so far apart that nothing reaches from one to the next.
    spacing = np.append(
        [1e6] * (model.kind == "cine"), model.geometry.spacing / model.geometry.spacing.mean()
    )
    low, high = sorted((old, new))
    band = Voxels.of(above(model.probability, low) & ~above(model.probability, high), spacing)
    band = band[nearest(Voxels.of(edited, spacing).points, band.points)[0] > _KEEP_CLEAR_VOXELS]
    if new > old:
        return Edit.setting(band, 0)
    values = model.mask[band.at]
    beyond = ~above(model.probability[band.at], MODEL_THRESHOLD)  # the rest keep the model's clean-up
    values[beyond] = _nearest_values(model, band[beyond])
    return Edit(band.indices, values)


def _nearest_values(model: Segmentation, new: Voxels) -> Array | int:
    if VESSEL in model.classes or not model.mask.any():
        return CORONARY if model.kind == "volume" else VESSEL
    marked = Voxels.of(model.mask, new.spacing).surface
    distances, rows = nearest(marked.points, new.points)
    values: Array = model.mask[marked.at][rows]
    return np.where(distances > _KEEP_CLEAR_VOXELS, CORONARY, values) if model.kind == "volume" else values
