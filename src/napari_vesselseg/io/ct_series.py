"""Sorting the CT slices of a study into series and cardiac phases."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydicom import Dataset

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.io.dicom import frame_count, number, numbers, tag
from napari_vesselseg.io.formats import check_size
from napari_vesselseg.scan import Array

_PHASE_TAGS = (
    "NominalPercentageOfCardiacPhase",
    "TemporalPositionIndex",
    "TemporalPositionIdentifier",
    "NominalCardiacTriggerDelayTime",
    "TriggerTime",
    "AcquisitionNumber",
)


@dataclass(frozen=True, eq=False)
class Slice:
    """What is kept of a slice's header."""

    path: Path
    frame: int
    uid: str
    study: tuple[str, str]
    series: str
    series_number: str
    description: str
    instance: float | None
    phases: tuple[float, ...]
    """The values of the tags that may tell cardiac phases apart."""
    shape: tuple[int, int]
    spacing_mm: Array
    position_mm: Array
    axes: Array
    """The LPS unit vectors across slices, down the rows and along the columns."""
    rescale: tuple[float, float]
    first_rescale: tuple[float, float]
    """The slope and intercept of the file's first frame."""

    @property
    def height_mm(self) -> float:
        return round(float(self.position_mm @ self.axes[0]), 2)


@dataclass(frozen=True)
class Series:
    """One volume's slices, in order along their normal."""

    slices: tuple[Slice, ...]
    phase: str = ""

    def __str__(self) -> str:
        parts = (self.slices[0].description, self.phase, f"{len(self.slices)} slices")
        return ", ".join(filter(None, parts))


def group_by[T, K: Hashable](items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def slices_of(path: Path, header: Dataset) -> list[Slice]:
    check_size(path, (frame_count(header), header.Rows, header.Columns))
    return [_slice(path, header, frame) for frame in range(frame_count(header))]


def _slice(path: Path, header: Dataset, frame: int) -> Slice:
    position = numbers(header, "ImagePositionPatient", 3, frame)
    cosines = numbers(header, "ImageOrientationPatient", 6, frame)
    spacing = numbers(header, "PixelSpacing", 2, frame)
    if position is None or cosines is None or spacing is None or spacing.min() <= 0 or not cosines.any():
        cause = "the slice's position, orientation or pixel spacing is missing"
        raise VesselsegError(path, cause, "export the original series again")
    axes = np.array([np.cross(cosines[:3], cosines[3:]), cosines[3:], cosines[:3]])
    folder = str(path.parent)  # stands in for the UIDs that an anonymiser blanked
    return Slice(
        path=path,
        frame=frame,
        uid=str(header.get("SOPInstanceUID") or path),
        study=(str(header.get("StudyInstanceUID") or folder), str(header.get("PatientID") or "")),
        series=str(header.get("SeriesInstanceUID") or folder),
        series_number=str(header.get("SeriesNumber") or 1),
        description=str(tag(header, "SeriesDescription") or ""),
        instance=number(header, "InstanceNumber") if frame_count(header) == 1 else None,
        phases=tuple(number(header, keyword, frame) or 0 for keyword in _PHASE_TAGS),
        shape=(header.Rows, header.Columns),
        spacing_mm=spacing,
        position_mm=position,
        axes=axes / np.linalg.norm(axes, axis=1, keepdims=True),
        rescale=_rescale(header, frame),
        first_rescale=_rescale(header, 0),
    )


def _rescale(header: Dataset, frame: int) -> tuple[float, float]:
    return number(header, "RescaleSlope", frame) or 1, number(header, "RescaleIntercept", frame) or 0


def find_series(slices: Iterable[Slice]) -> dict[str, Series]:
    """The volumes of a study by series number; those that share one are "3.1", "3.2" and so on."""
    found = [
        series
        for members in group_by(slices, lambda s: (s.series, s.series_number, s.shape)).values()
        for stack in _parallel_stacks(members)
        for series in _split_phases(_without_copies(stack))
        if len(series.slices) > 1
    ]
    numbered = group_by(found, lambda series: series.slices[0].series_number)
    return {
        name if len(numbered[name]) == 1 else f"{name}.{index}": series
        for name in sorted(numbered, key=lambda name: (len(name), name))
        for index, series in enumerate(numbered[name], 1)
    }


def _parallel_stacks(slices: list[Slice]) -> list[list[Slice]]:
    stacks: list[list[Slice]] = []
    for one in slices:
        for stack in stacks:
            if (
                max(abs(stack[0].axes - one.axes).max(), abs(stack[0].spacing_mm - one.spacing_mm).max())
                < 2e-3
            ):
                stack.append(one)
                break
        else:
            stacks.append([one])
    return stacks


def _without_copies(slices: list[Slice]) -> list[Slice]:
    return list({(s.uid, s.frame, s.instance, s.height_mm): s for s in slices}.values())


def _repeats(slices: list[Slice]) -> int:
    return max(Counter(s.height_mm for s in slices).values())


def _split_phases(slices: list[Slice]) -> list[Series]:
    """A series that visits each position several times holds several volumes."""
    slices = sorted(slices, key=lambda s: (s.height_mm, s.instance or 0, s.frame))
    repeats = _repeats(slices)
    if repeats == 1:
        return [Series(tuple(slices))]
    for index, keyword in enumerate(_PHASE_TAGS):
        values = sorted({s.phases[index] for s in slices})
        phases = {value: [s for s in slices if s.phases[index] == value] for value in values}
        if len(phases) == repeats and all(_repeats(members) == 1 for members in phases.values()):
            label = "phase {:g}%" if keyword == _PHASE_TAGS[0] else "phase {:g}"
            return [Series(tuple(members), label.format(value)) for value, members in phases.items()]
    folders = group_by(slices, lambda s: s.path.parent)
    if len(folders) > 1 and all(_repeats(members) == 1 for members in folders.values()):
        return [Series(tuple(members), f"folder {folder.name}") for folder, members in folders.items()]
    visits = list(group_by(slices, lambda s: s.height_mm).values())
    if all(len(visit) == repeats for visit in visits):
        return [Series(tuple(visit[n] for visit in visits), f"pass {n + 1}") for n in range(repeats)]
    return [Series(tuple(slices))]  # refused when it is read
