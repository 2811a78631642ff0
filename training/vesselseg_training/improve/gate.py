"""Whether the new model is better than the old, and how that is put to the user."""

from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from napari_vesselseg.io.ct_series import group_by

HELD_OUT_SHARE = 0.25
FEWEST = 5
"""Held-out patients that it takes to call a model better."""
CLEAR = 0.05
"""A change in Dice that counts however few they are."""
_COLLAPSE = 0.5

Verdict = Literal["better", "worse", "too few"]


class Change(BaseModel):
    """A Dice before and after."""

    old: float
    new: float

    def __str__(self) -> str:
        return f"{self.old:.3f} to {self.new:.3f}"


class HeldOutCase(BaseModel):
    name: str
    group: int
    """The same for the cases of one patient."""
    whole: Change
    edited: Change | None = None
    """Near the reviewer's edits, where the approved mask is not the old model's own."""


class Outcome(BaseModel):
    name: str
    parent: str
    trained_cases: int
    steps: int
    cases: list[HeldOutCase]
    by_patient: bool
    simulated: dict[str, Change]
    """On simulated scans, by class. It shows a model that has forgotten what a vessel is."""
    drift: dict[str, float]
    """For each output or class that the labels do not cover, 1 - Dice between the old and new masks."""
    notes: list[str] = []

    @property
    def whole(self) -> Change | None:
        return self._mean([(case.group, case.whole) for case in self.cases])

    @property
    def edited(self) -> Change | None:
        return self._mean([(case.group, case.edited) for case in self.cases if case.edited])

    @staticmethod
    def _mean(changes: list[tuple[int, Change]]) -> Change | None:
        """Each patient counts once."""
        groups = [[change for _, change in own] for own in group_by(changes, lambda pair: pair[0]).values()]
        if not groups:
            return None
        old, new = (
            fmean(fmean(getattr(one, side) for one in group) for group in groups) for side in ("old", "new")
        )
        return Change(old=old, new=new)

    @property
    def count(self) -> int:
        return len({case.group for case in self.cases})

    @property
    def held_out(self) -> str:
        return f"{self.count} held-out {'patient' if self.by_patient else 'image'}{'s' * (self.count != 1)}"

    @property
    def _gain(self) -> float:
        return self.whole.new - self.whole.old if self.whole else 0

    @property
    def _has_collapsed(self) -> bool:
        return self._gain < CLEAR and any(one.new < _COLLAPSE * one.old for one in self.simulated.values())

    @property
    def verdict(self) -> Verdict:
        if self.count >= FEWEST:
            return "better" if self._gain > 0 else "worse"
        return "worse" if self._gain <= -CLEAR or self._has_collapsed else "too few"

    @property
    def headline(self) -> str:
        if self.verdict == "better":
            return f"The new model is better on {self.held_out}."
        if self.verdict == "too few":
            return f"Too few cases to tell: {self.held_out}, and it takes {FEWEST}."
        where = "simulated scans" if self.count < FEWEST and self._gain > -CLEAR else self.held_out
        return f"The new model is worse on {where}, so it was not kept."

    def details(self) -> list[str]:
        lines = [f"Dice, old to new: {self.whole}."] if self.whole else []
        lines += [f"Where the reviewer edited: {self.edited}."] if self.edited else []
        lines += [f"Dice on simulated scans ({name}): {change}." for name, change in self.simulated.items()]
        drifts = [f"{name} {drift:.3f}" if drift else f"{name} none" for name, drift in self.drift.items()]
        lines += [f"Drift of what the labels do not cover: {', '.join(drifts)}."] if drifts else []
        cases = f"{self.trained_cases} case{'s' * (self.trained_cases != 1)}"
        return [*lines, f"Trained for {self.steps} steps on {cases}, from {self.parent}.", *self.notes]
