"""From examples to checked, split and cached items."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from napari_vesselseg.errors import ChoiceNeeded, VesselsegError
from napari_vesselseg.models.card import BavtSpec, CtnSpec
from vesselseg_training.data.cache import Cache, Item, Teacher
from vesselseg_training.data.checks import fits, refuse
from vesselseg_training.data.examples import Example
from vesselseg_training.data.patients import is_held_out

_MOST_MISFITS = 1 / 3


@dataclass
class Intake:
    """Takes one data set, a case at a time."""

    cache: Cache
    prefix: str
    spec: BavtSpec | CtnSpec
    held_out_share: float
    seen: Collection[str] = ()
    """The contents that the model's ancestors trained on."""
    teacher: Teacher | None = None
    caches_held_out: bool = True
    items: dict[Item, Example] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def take(self, examples: Iterable[Example], progress: Callable[[int], None] = lambda _: None) -> None:
        """A bad label file is refused. An approved case that cannot be read, or a label that does not
        lie on its vessels, is left out with a note; and if many labels do not, all are refused."""
        problems, misfits, count = [], [], 0
        for count, example in enumerate(examples, 1):
            try:
                if not self._take(example):
                    cause = "its label does not lie on the vessels in the image"
                    misfits.append(VesselsegError(example.name, cause, "check that it is this scan's"))
            except ChoiceNeeded:
                raise
            except VesselsegError as problem:
                if example.is_approved:
                    self.notes.append(f"Left out {problem.brief}")
                else:
                    problems.append(problem)
            progress(count)
        refuse(problems + misfits if problems or len(misfits) > _MOST_MISFITS * count else [])
        self.notes += [f"Left out {misfit}" for misfit in misfits]
        self._keep_patients_whole()

    def _take(self, example: Example) -> bool:
        cases = example.read()
        if 2 * sum(fits(case.scan.pixels, case.mask) for case in cases) < len(cases):
            return False
        for case in cases:
            held_out = is_held_out(example.patient, case.content, self.held_out_share)
            held_out &= case.content not in self.seen
            item = Item(f"{self.prefix}-{len(self.items)}", case.covers, case.content, held_out)
            if self.caches_held_out or not held_out:
                self.cache.add(item.key, case, self.spec, self.teacher)
            self.items[item] = example
        return True

    def _keep_patients_whole(self) -> None:
        """A held-out case is dropped if its pixels or its patient are trained on, as after a new grouping."""
        trained = [(item, example) for item, example in self.items.items() if not item.held_out]
        contents, patients = (
            {item.content for item, _ in trained},
            {one.patient for _, one in trained} - {None},
        )
        self.items = {
            item: example
            for item, example in self.items.items()
            if not item.held_out or not (item.content in contents or example.patient in patients)
        }
