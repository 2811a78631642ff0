import pytest
import timm.optim
import torch
from vesselseg_training.loop.optimisers import Muon


@pytest.mark.parametrize("shape", [(12, 30), (30, 12), (8, 4, 3, 3)])
@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_muon_moves_weights_as_timms_does(shape, precision):
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    optimisers = (
        Muon([{"params": [ours], "lr": 0.1}], 0.02, precision),
        timm.optim.Muon([theirs], 0.1, 0.02, momentum=0.9, nesterov=True, ns_coefficients="original"),
    )
    for gradient in torch.randn(3, *shape):
        ours.grad, theirs.grad = gradient.clone(), gradient.clone()
        for optimiser in optimisers:
            optimiser.step()
    assert (ours - theirs).norm() < 0.05 * (theirs - start).norm()
