"""CSV for spreadsheets."""

import csv
from collections.abc import Iterable
from pathlib import Path

from napari_vesselseg.atomic import replacing

Cell = str | float | None


def write_csv(path: Path, rows: Iterable[Iterable[Cell]]) -> None:
    """None is an empty cell, and text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([_as_text(cell) for cell in row] for row in rows)


def _as_text(cell: Cell) -> Cell:
    return "'" + cell if isinstance(cell, str) and cell.lstrip()[:1] in ("=", "+", "-", "@") else cell
