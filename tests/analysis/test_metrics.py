from dataclasses import replace

import numpy as np
import pytest
import torch
from monai.metrics import compute_average_surface_distance, compute_hausdorff_distance, compute_surface_dice
from scipy.stats import mannwhitneyu
from skimage.morphology import skeletonize
from support.phantoms import ANISOTROPIC, FLAT, Faulty, mask_of, tube
from support.volumes import stored_as

from napari_vesselseg import Geometry, Segmentation, VesselsegError, evaluate, load_mask
from napari_vesselseg.analysis.metrics import auc
from napari_vesselseg.scan.grids import bounding_box


def scores(*masks, **options):
    return evaluate(*masks, **options)["mean"]


def by_monai(predicted, reference, tolerance):
    box = bounding_box(predicted.mask | reference.mask, 2)
    pair = [torch.from_numpy(mask.mask[box] > 0)[None, None] for mask in (predicted, reference)]
    options = {"include_background": True, "spacing": predicted.geometry.spacing.tolist()}
    return {
        "assd": compute_average_surface_distance(*pair, symmetric=True, **options).item(),
        "hd95": compute_hausdorff_distance(*pair, percentile=95, **options).item(),
        "surface_dice": compute_surface_dice(*pair, [tolerance], **options).item(),
    }


def test_overlap_worked_out_on_paper():
    predicted, reference = np.zeros((2, 10, 10), np.uint8)
    predicted[0, :6], reference[0, 2:] = 1, 255  # 4 hits, 2 false, 4 missed, 90 rejected
    wanted = {
        "dice": 8 / 14,
        "f1": 8 / 14,
        "iou": 0.4,
        "sensitivity": 0.5,
        "specificity": 90 / 92,
        "accuracy": 0.94,
    }
    wanted |= {
        "skeleton_precision": 4 / 6,
        "skeleton_recall": 0.5,
        "cldice": 4 / 7,
        "assd": (3 + 10) / 14,
        "auc": None,
    }
    found = scores(predicted, reference)
    assert {key: found[key] for key in wanted} == pytest.approx(wanted)


def test_concentric_spheres():
    small, large = (mask_of(ANISOTROPIC, tube(radius, (28, 30, 30), (28, 30, 30))) for radius in (10, 13))
    found = scores(small, large)
    assert found["dice"] == pytest.approx(2 * 1000 / (1000 + 2197), abs=0.003)
    assert (found["assd"], found["hd95"]) == pytest.approx((3, 3), abs=0.3)
    assert found["surface_dice"] == 0


def test_undefined_values_are_none():
    empty, some = np.zeros((9, 9), np.uint8), np.eye(9, dtype=np.uint8)
    assert {key for key, value in scores(empty, empty).items() if value is not None} == {
        "specificity",
        "accuracy",
    }
    missed = scores(empty, some)
    assert [
        missed[key] for key in ("dice", "sensitivity", "cldice", "skeleton_precision", "assd", "hd95")
    ] == [0, 0, 0, None, None, None]
    assert scores(some, empty)["sensitivity"] is None


def test_auc_is_the_mann_whitney_statistic():
    random = np.random.default_rng(0)
    truth = random.random(5000) < 0.2
    probability = (random.normal(0.1, 0.3, 5000) + 0.4 * truth).clip(0, 1).round(2).astype(np.float16)
    wins = mannwhitneyu(probability[truth].astype(float), probability[~truth].astype(float)).statistic
    assert auc(probability, truth) == pytest.approx(wins / truth.sum() / (~truth).sum())
    assert auc(probability, truth & False) is None


@pytest.mark.parametrize(("grid", "tolerance"), [(FLAT, 2), (ANISOTROPIC, 1)])
def test_surface_metrics_equal_monais(grid, tolerance):
    phantom = Faulty(grid)
    wanted, found = by_monai(phantom.mask, phantom.truth, tolerance), scores(phantom.mask, phantom.truth)
    assert {key: found[key] for key in wanted} == pytest.approx(wanted, rel=1e-3)


def test_real_trees_agree_with_monai_and_scikit_image(data):
    predicted, reference = (
        load_mask(data / "ct/asoca_masks" / name) for name in ("prediction/2.nii.gz", "reference/2.nrrd")
    )
    box = bounding_box(reference.mask, 1)
    wanted = by_monai(predicted, reference, 1) | {
        "skeleton_recall": (predicted.mask[box] > 0)[skeletonize(reference.mask[box] > 0)].mean()
    }
    found = scores(predicted, reference)
    assert {key: found[key] for key in wanted} == pytest.approx(wanted, rel=0.01)
    assert found["dice_aorta"] is found["dice_coronary"] is None
    assert scores(predicted, reference, labels="coronary")["dice_coronary"] == found["dice"]


def test_a_real_mask_without_its_origin_is_never_scored(data):
    pair = data / "files/mask_without_origin.nii.gz", data / "ct/asoca_masks/reference/1.nrrd"
    for masks in (pair, pair[::-1]):
        with pytest.raises(VesselsegError, match="contradict"):
            evaluate(*masks)


def test_classes_and_partial_references():
    phantom = Faulty(ANISOTROPIC)
    both = scores(phantom.mask, phantom.truth)
    assert both["dice_aorta"] == 1
    assert both["dice_coronary"] < both["dice"] < 1
    ones = replace(phantom.truth, mask=(phantom.truth.mask == 2).astype(np.uint8), classes={})
    assert scores(phantom.mask, ones)["dice_coronary"] is None
    named = scores(phantom.mask, ones, labels="coronary")
    assert (named["dice"], named["dice_coronary"], named["dice_aorta"]) == (
        both["dice_coronary"],
        both["dice_coronary"],
        None,
    )


def test_a_cine_pools_its_frames():
    phantom = Faulty(FLAT)
    cines = [
        Segmentation(np.stack([one.mask, 0 * one.mask, one.mask]), "cine", FLAT)
        for one in (phantom.mask, phantom.truth)
    ]
    single, pooled = scores(phantom.mask, phantom.truth), scores(*cines)
    assert all(pooled[key] == pytest.approx(single[key]) for key in ("dice", "assd", "cldice"))


def test_a_reference_in_another_axis_order_is_resampled():
    phantom = Faulty(ANISOTROPIC)
    mask, grid = stored_as(phantom.truth.mask, ANISOTROPIC, (0, 1, 2), (1, -1, -1))
    result = evaluate(phantom.mask, replace(phantom.truth, mask=mask, geometry=grid))
    assert result["mean"] == scores(phantom.mask, phantom.truth)
    assert "resampled" in result["notes"][0]


def test_what_a_cropped_prediction_leaves_out_counts_as_missed():
    truth, box = (
        mask_of(ANISOTROPIC, tube(2, (28, 30, 6), (28, 30, 54))),
        (slice(0, 70), slice(0, 150), slice(0, 140)),
    )
    cropped = replace(truth, mask=truth.mask[box], geometry=ANISOTROPIC.crop(box))
    assert scores(cropped, truth)["sensitivity"] == pytest.approx(
        np.count_nonzero(cropped.mask) / np.count_nonzero(truth.mask)
    )


@pytest.mark.parametrize(
    "change", [{"origin_mm": (0, 0, 0)}, {"origin_mm": (500, 0, 0)}, {"spacing_mm": (1, 1, 1)}]
)
def test_a_wrong_header_is_never_scored(change):
    truth = mask_of(ANISOTROPIC, tube(2, (28, 30, 6), (28, 30, 54)))
    with pytest.raises(VesselsegError, match="contradict"):
        evaluate(truth, replace(truth, geometry=replace(ANISOTROPIC, **change)))


def test_frames_are_resampled_only_when_both_are_calibrated():
    coarse = Segmentation(np.eye(8, dtype=np.uint8), "frame", Geometry((8, 8), (0.6, 0.6)))
    fine = Segmentation(coarse.mask.repeat(2, 0).repeat(2, 1), "frame", Geometry((16, 16), (0.3, 0.3)))
    assert scores(fine, coarse)["dice"] == 1
    with pytest.raises(VesselsegError, match="no geometry to resample by"):
        evaluate(fine.mask, coarse.mask)
