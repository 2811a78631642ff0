"""`measure` on phantoms and healthy trees, and from simulated images through `segment`.

PYTHONPATH=tests python benchmarks/measuring.py [masks] [images]
"""

import sys

import numpy as np
from common import asoca_pairs, labelled, timed
from support.narrowings import SPACINGS, Narrowing, healthy_tree

from napari_vesselseg import measure, segment
from napari_vesselseg.analysis.measuring.profile import profile_at
from napari_vesselseg.analysis.measuring.reformat import Reformat, picture
from napari_vesselseg.review.measuring import Annotations
from napari_vesselseg.simulate import random_angiogram, random_ct
from napari_vesselseg.simulate.ct import Protocol

UNSEEN = 500  # the first seed; lower ones chose the settings, and the models train on those from 1000


def phantoms():
    for spacing in SPACINGS:
        widths, points = [], []
        for phantom in (Narrowing(UNSEEN + seed, spacing) for seed in range(20)):
            found = Annotations().measure(phantom.mask, 0)
            truth, is_inner = phantom.diameters_at(found.points)
            widths.append(
                np.abs(np.concatenate([one.diameters for one in found.lumens]) - truth)[is_inner].mean()
            )
            points += [abs(lesion.percent() - phantom.percent) for lesion in found.lesions[:1]]
        within = np.less(points, 4).sum()
        print(f"{spacing} mm: diameter off by {np.mean(widths):.3f} mm; {len(points)} of 20 found", end=", ")
        print(f"off by {np.mean(points):.1f} points, {max(points):.1f} at most, {within} within 4")


def healthy():
    for ndim, count, tangled in ((2, 30, False), (2, 30, True), (3, 10, True)):
        found = [
            measure(healthy_tree(UNSEEN + seed, ndim, tangled=tangled))["lesions"] for seed in range(count)
        ]
        print(
            f"Healthy trees in {ndim}D, tangled {tangled}: {sum(map(bool, found))} of {count} have a lesion"
        )
    lesions = [one for _, reference in asoca_pairs() for one in measure(reference)["lesions"]]
    wide = sorted(round(one["stenosis_percent"]) for one in lesions if one["reference_diameter"] > 2)
    print(f"ASOCA references, lesions in vessels over 2 mm: {wide}")


def times():
    def profile(found, mask):
        chosen = profile_at(
            found, max(found.lumens, key=lambda one: one.length).points[9] / mask.geometry.spacing
        )
        if mask.kind == "volume":
            picture(mask.mask, mask.mask, Reformat.along(chosen).straightened(0), (0, 1))

    for name, masks in (("ICA", labelled("ica/val", 20)), ("ASOCA", asoca_pairs())):
        seconds = []
        for _, mask in masks:
            whole, found = timed(Annotations().measure, mask, 0)
            seconds.append((whole, timed(profile, found, mask)[0]))
        print(
            f"{name}, seconds for the tree and for a profile: median, most",
            np.percentile(seconds, (50, 100), 0),
        )


def through_segment(name, cases):
    """The true mask's lesions of 30% or more, in vessels over 2 mm, against what lies within 4 mm."""
    errors, within, gaps, missed, false = [], 0, 0, 0, 0
    for scan, truth in cases:
        true, found = measure(truth), measure(segment(scan))

        def near(one, others, spacing=scan.geometry.spacing):
            apart = [
                np.linalg.norm(np.subtract(one["position"], other["position"]) * spacing) for other in others
            ]
            return others[np.argmin(apart)] if min(apart, default=9) < 4 else None

        for lesion in (
            one for one in true["lesions"] if one["stenosis_percent"] >= 30 and one["reference_diameter"] > 2
        ):
            if match := near(lesion, found["lesions"]):
                errors.append([match[key] - lesion[key] for key in ("stenosis_percent", "minimal_diameter")])
                within += (
                    match["stenosis_range"][0] <= lesion["stenosis_percent"] <= match["stenosis_range"][1]
                )
            else:
                gaps, missed = (gaps + 1, missed) if near(lesion, found["gaps"]) else (gaps, missed + 1)
        false += sum(
            one["reference_diameter"] > 2 and not near(one, true["lesions"]) for one in found["lesions"]
        )
    print(f"{name}: {len(errors)} found, {gaps} shown as possible occlusions, {missed} missed, {false} false")
    if errors:
        bias, spread = np.mean(errors, 0).round(2), np.abs(errors).mean(0).round(2)
        print(
            f"  points and mm: mean {bias}, mean absolute {spread}; {within} within their range", flush=True
        )


if __name__ == "__main__":
    parts = sys.argv[1:] or ["masks", "images"]
    if "masks" in parts:
        phantoms()
        healthy()
        times()
    if "images" in parts:
        through_segment("30 angiograms", (random_angiogram(UNSEEN + seed) for seed in range(30)))
        through_segment("4 CTs", (random_ct(UNSEEN + seed, Protocol()) for seed in range(4)))
