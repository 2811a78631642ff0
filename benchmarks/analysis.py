"""Times for the metrics, the overlays and the tools, and the surface metrics beside MONAI's."""

import gc

import numpy as np
import torch
from common import asoca_pairs, benchmark_ct, labelled, timed
from monai.metrics import compute_average_surface_distance, compute_hausdorff_distance

from napari_vesselseg import segment
from napari_vesselseg.analysis.comparison import Comparison
from napari_vesselseg.analysis.inspection import inspect
from napari_vesselseg.analysis.meshes import missed_mesh, vessel_mesh
from napari_vesselseg.analysis.metrics import surface_scores
from napari_vesselseg.editing.add import add_vessel
from napari_vesselseg.editing.branches import name_branch, remove_branch
from napari_vesselseg.editing.brushes import brush, change_width
from napari_vesselseg.review.document import Document


def ours(predicted, reference):
    scores = surface_scores(Comparison.of(predicted, reference).pairs(), 1)
    return scores["assd"], scores["hd95"]


def monais(predicted, reference):
    pair = [torch.from_numpy(one.mask > 0)[None, None] for one in (predicted, reference)]
    options = {"include_background": True, "spacing": reference.geometry.spacing.tolist()}
    assd = compute_average_surface_distance(*pair, symmetric=True, **options)
    return assd.item(), compute_hausdorff_distance(*pair, percentile=95, **options).item()


def overlays(mask, reference):
    """Centreline, uncertainty, error map and places, and in CT the meshes."""
    found = inspect(mask, reference=reference)
    if mask.kind == "volume":
        vessel_mesh(found.vessels, found.errors), missed_mesh(found.errors)


def tools(scan, found):
    """Seconds from click to changed document, for each tool on the mask's longest branch."""
    document = Document(scan)
    document.set_prediction(found, "tree")
    branch = max(inspect(found).vessels.centreline.branches, key=lambda branch: branch.length)
    start, middle, end = branch.points[[0, len(branch.points) // 2, -1]] / scan.geometry.spacing
    actions = {
        "add": lambda: document.apply(add_vessel(document.subject(), start, end)),
        "remove": lambda: document.apply(remove_branch(document.subject(), middle)),
        "name": lambda: document.apply(name_branch(document.subject(), middle, 1)),
        "brush": lambda: document.apply(brush(document.subject(), [start, end], 4)),
        "wider": lambda: document.apply(change_width(document.subject(), middle, 4, wider=True)),
        "sensitivity": lambda: document.set_threshold(0.3),
    }
    seconds = {}
    for name, action in actions.items():
        version, seconds[name] = document.version, timed(action)[0]
        if document.version != version:
            document.undo()
    return seconds


def summary(seconds):
    return f"median {np.median(seconds) * 1000:.0f} ms, most {np.max(seconds) * 1000:.0f} ms"


if __name__ == "__main__":
    gc.freeze()  # as `vesselseg view` does; one collection of torch and MONAI would outlast a tool
    pairs = list(asoca_pairs())
    (fast, a), (slow, b) = (zip(*(timed(f, *pair) for pair in pairs), strict=True) for f in (ours, monais))
    print(
        f"ASSD and HD95, ASOCA: {np.mean(fast):.3f} s a pair, MONAI {np.mean(slow):.2f} s",
        end="; ",
    )
    print(f"{sum(slow) / sum(fast):.0f}x; largest difference {np.abs(np.divide(a, b) - 1).max():.1e}")
    print("Overlays, ASOCA pair:", summary([timed(overlays, *pair)[0] for pair in pairs]))

    frames = [(scan, segment(scan), truth) for scan, truth in labelled("ica/val", 30)]
    print("Overlays, ICA frame:", summary([timed(overlays, found, truth)[0] for _, found, truth in frames]))
    print("  with no reference:", summary([timed(overlays, found, None)[0] for _, found, _ in frames]))
    rows = [tools(scan, found) for scan, found, _ in frames]
    for tool in rows[0]:
        print(f"  {tool}: {summary([row[tool] for row in rows])}")

    scan, truth = benchmark_ct()
    found = segment(scan)
    print(f"Overlays, benchmark CT with its aorta: {timed(overlays, found, truth)[0]:.2f} s")
    for tool, seconds in tools(scan, found).items():
        print(f"  {tool}: {seconds * 1000:.0f} ms")
