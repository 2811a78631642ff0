"""Measurements as CSV: one table of findings, and one of vessels."""

from typing import Any

from napari_vesselseg.analysis.measuring import wording
from napari_vesselseg.export.destination import Destination
from napari_vesselseg.export.subject import Exported
from napari_vesselseg.io.tables import Cell, write_csv

_CASE = ["case", "name", "frame", "unit", "calibration"]
_REVIEW = ["approved", "reviewer", "model", "note", "notice"]
_FINDING = [
    "finding",
    "branch",
    "segment",
    "minimal_diameter",
    "reference_diameter",
    "stenosis_percent",
    "stenosis_low",
    "stenosis_high",
    "length",
    "minimal_area",
    "diameter",
    "position",
    "remarks",
]
_BRANCH = ["branch", "segment", "length", "mean_diameter", "minimal_diameter", "drawn"]
_COLUMNS = {"findings.csv": [*_CASE, *_FINDING, *_REVIEW], "branches.csv": [*_CASE, *_BRANCH, *_REVIEW]}


class Tables:
    def __init__(self, to: Destination) -> None:
        self._to = to
        self._rows: dict[str, list[dict[str, Any]]] = {name: [] for name in _COLUMNS}
        for name in _COLUMNS:
            to.check(name)

    def add(self, case: Exported) -> None:
        document = case.document
        for frame, measurement in case.measurements.items():
            found, approved = measurement.as_data(), document.approves(frame)
            shared = {
                "case": case.number,
                "name": case.without_identity(case.scan.name),
                "frame": frame if case.scan.kind == "cine" else None,
                "unit": found["unit"],
                "calibration": found["calibration"],
                "approved": approved,
                "reviewer": document.decision and document.decision.reviewer,
                "model": document.basis.model,
                "note": case.without_identity(document.note),
                "notice": ". ".join(wording.caveats(measurement.geometry, approved)),
            }
            lesions = [_lesion(one) for one in found["lesions"]] or [
                {"finding": f"narrowings: {wording.NONE_FOUND}"}
            ]
            gaps = [gap | {"finding": f"possible occlusion ({gap['kind']})"} for gap in found["gaps"]]
            self._rows["findings.csv"] += [shared | row for row in lesions + gaps]
            self._rows["branches.csv"] += [shared | row for row in found["branches"]]

    def finish(self) -> None:
        for name, columns in _COLUMNS.items() if self._rows["findings.csv"] else ():
            rows = ([_cell(row.get(column)) for column in columns] for row in self._rows[name])
            write_csv(self._to.claim(name), [columns, *rows])


def _lesion(lesion: dict[str, Any]) -> dict[str, Any]:
    low, high = lesion["stenosis_range"]
    words = {"finding": f"narrowing {lesion['lesion']}", "remarks": wording.remarks(lesion)}
    return lesion | words | {"stenosis_low": low, "stenosis_high": high}


def _cell(value: Any) -> Cell:
    if isinstance(value, bool):
        return "yes" if value else "no"
    cell: Cell = " ".join(map(str, value)) if isinstance(value, list) else value
    return cell
