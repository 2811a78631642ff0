import pytest
from vesselseg_training.improve.gate import Change, HeldOutCase, Outcome


def outcome(gains, groups=None, simulated=0.8, by_patient=True):
    cases = [
        HeldOutCase(name="a", group=group, whole=Change(old=0.7, new=0.7 + gain))
        for group, gain in zip(groups or range(len(gains)), gains, strict=True)
    ]
    checks = {"vessel": Change(old=0.8, new=simulated)}
    about = {"name": "new", "parent": "old", "trained_cases": 3, "steps": 9, "drift": {}}
    return Outcome(cases=cases, by_patient=by_patient, simulated=checks, **about)


@pytest.mark.parametrize(
    ("gains", "verdict"),
    [
        ([0.001] * 5, "better"),
        ([-0.001] * 5, "worse"),
        ([0] * 5, "worse"),
        ([0.2] * 4, "too few"),
        ([-0.04], "too few"),
        ([-0.06], "worse"),
        ([], "too few"),
    ],
)
def test_the_rule(gains, verdict):
    assert outcome(gains).verdict == verdict


def test_a_model_that_forgot_vessels_is_rejected_with_nothing_held_out():
    assert outcome([], simulated=0.3).verdict == "worse"
    assert "simulated" in outcome([], simulated=0.3).headline
    assert outcome([0.2], simulated=0.3).verdict == "too few"  # as for images unlike any simulated one


def test_each_patient_counts_once():
    result = outcome([0.1, 0.1, 0.1, 0.1, -0.3], groups=[0, 0, 0, 0, 1])
    assert (result.count, result.whole.new, result.verdict) == (2, pytest.approx(0.6), "worse")
    assert "2 held-out patients" in result.headline
    assert "1 held-out image," in outcome([0], by_patient=False).headline
