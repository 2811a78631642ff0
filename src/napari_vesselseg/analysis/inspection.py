"""All the overlays of one frame or volume, as the panel shows them."""

from dataclasses import dataclass

import numpy as np

from napari_vesselseg.analysis.boundary import ErrorMap, error_map
from napari_vesselseg.analysis.comparison import covered_part
from napari_vesselseg.analysis.places import Place, places_from_model, places_from_reference
from napari_vesselseg.analysis.uncertainty import uncertain_voxels
from napari_vesselseg.analysis.vessels import Vessels
from napari_vesselseg.analysis.voxels import Voxels
from napari_vesselseg.scan import Array, Segmentation


@dataclass(frozen=True, eq=False)
class Inspection:
    frame: int
    vessels: Vessels
    places: list[Place]
    uncertain: tuple[Voxels, Array] | None
    compared: Vessels | None = None
    """The mask whose errors are mapped: the model's own when the reference is the reviewer's correction."""
    errors: ErrorMap | None = None


def inspect(
    mask: Segmentation,
    frame: int = 0,
    *,
    reference: Segmentation | None = None,
    original: Segmentation | None = None,
    settled: Array | None = None,
) -> Inspection:
    """With a `reference` on the same grid, the errors are the mask's. Otherwise, given the model's
    `original`, they are what the reviewer changed in it. `settled` marks the voxels that were edited.
    """
    vessels, probability = Vessels.of(mask, frame), mask.frame(frame).probability
    settled = settled[frame] if settled is not None and mask.kind == "cine" else settled
    uncertain = None if probability is None else uncertain_voxels(probability, mask.geometry.spacing, settled)
    if reference is not None:
        covered, truth = covered_part(mask, reference), Vessels.of(reference, frame)
        compared = vessels if covered is mask else Vessels.of(covered, frame)
        errors = error_map(compared, truth)
        return Inspection(
            frame, vessels, places_from_reference(compared, truth, errors), uncertain, compared, errors
        )
    places = places_from_model(vessels, probability, settled)
    if original is None:
        return Inspection(frame, vessels, places, uncertain)
    compared = Vessels.of(original, frame)
    if np.array_equal(compared.all.indices, vessels.all.indices):
        compared = vessels
    return Inspection(frame, vessels, places, uncertain, compared, error_map(compared, vessels))
