"""Each value is worked out on paper, on one row of four pixels."""

import math

import numpy as np
import pytest
import torch
from vesselseg_training.loop.objective import signed_distance

from napari_vesselseg.models import losses


def row(*values):
    return torch.tensor(values, dtype=torch.float64).view(1, 1, 1, -1)


CHANCE, TRUTH, ALL = row(0.9, 0.6, 0.2, 0.1), row(1, 1, 0, 0), row(1, 1, 1, 1)


def test_binary_cross_entropy():
    expected = -math.log(0.9 * 0.6 * 0.8 * 0.9) / 4
    assert losses.binary_cross_entropy(CHANCE.logit(), TRUTH, ALL) == pytest.approx(expected)


def test_weighted_cross_entropy_agrees_with_paper_and_torch():
    chance = torch.tensor([[0.7, 0.2, 0.1], [0.2, 0.5, 0.3], [0.1, 0.3, 0.6]]).T[None]
    truth, weights = torch.eye(3)[None, 1:], torch.tensor([1.0, 4, 10])
    loss = losses.cross_entropy(chance.log(), truth, torch.ones_like(truth), weights)
    assert loss == pytest.approx(-(math.log(0.7) + 4 * math.log(0.5) + 10 * math.log(0.6)) / 15)
    assert loss == pytest.approx(torch.nn.functional.nll_loss(chance.log(), torch.arange(3)[None], weights))


def test_an_unmarked_voxel_may_be_of_a_class_that_is_not_covered():
    chance, aorta_unknown = torch.tensor([0.3, 0.6, 0.1]).view(1, 3, 1), torch.tensor([0.0, 1]).view(1, 2, 1)
    loss = losses.cross_entropy(chance.log(), torch.zeros(1, 2, 1), aorta_unknown, torch.ones(3))
    assert loss == pytest.approx(-math.log(0.3 + 0.6))


def test_dice():
    assert losses.dice(CHANCE, TRUTH, ALL, smooth=0) == pytest.approx(1 - 2 * 1.5 / (1.8 + 2))


@pytest.mark.parametrize(
    ("form", "total"),
    [
        ("printed", 1.35 + 0.3 + 0.1 + 0.15),
        ("signed", -1.35 - 0.3 + 0.1 + 0.15),
        ("capped", -0.9 - 0.3 + 0.1 + 0.1),
    ],
)
def test_boundary(form, total):
    distance = signed_distance(np.array([[True, True, False, False]]))
    assert distance.tolist() == [[-1.5, -0.5, 0.5, 1.5]]
    assert losses.boundary(CHANCE, row(*distance[0]), ALL, form, cap=1) == pytest.approx(total / 4)


def test_lovasz():
    # Errors in order: 0.4 (vessel), 0.2, then 0.1 twice. 1 - IoU goes 1/2, 2/3, and on to 1.
    assert losses.lovasz(CHANCE, TRUTH, ALL) == pytest.approx(0.4 / 2 + 0.2 / 6 + 0.1 / 3)
    assert losses.lovasz(row(1, 0, 1, 0), TRUTH, ALL) == pytest.approx(1 - 1 / 3)


def test_cldice():
    # A line one pixel wide is its own skeleton. Half of it is found: precision 1, recall 1/2.
    truth = torch.zeros(1, 1, 9, 24)
    truth[..., 4, 2:22] = 1
    half = truth * (torch.arange(24) < 12)
    assert losses.cldice(half, truth, torch.ones_like(truth), smooth=0) == pytest.approx(1 - 2 / 3)


@pytest.mark.parametrize("loss", [losses.binary_cross_entropy, losses.dice, losses.lovasz, losses.cldice])
def test_unknown_pixels_give_no_gradient(loss):
    chance = CHANCE.clone().requires_grad_()
    loss(chance, TRUTH, row(1, 0, 1, 0)).backward()
    assert chance.grad[..., 1::2].abs().sum() == 0
    assert chance.grad.abs().sum() > 0
