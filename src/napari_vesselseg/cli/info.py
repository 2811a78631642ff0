from pathlib import Path
from typing import Annotated

import typer

from napari_vesselseg.cli.common import AsJson, KindChoice, SeriesChoice, print_json, print_table


def info(
    path: Annotated[Path, typer.Argument(help="A file, or a folder of CT slices.")],
    as_json: AsJson = False,
    series: SeriesChoice = None,
    kind: KindChoice = None,
) -> None:
    """Describe a scan: its kind, shape, spacing and calibration."""
    from napari_vesselseg.io.load import load

    scan = load(path, series=series, kind=kind)
    placed = scan.geometry.origin_mm is not None
    facts = {
        "kind": scan.kind,
        "shape": scan.shape,
        "spacing_mm": scan.spacing_mm,
        "calibration": scan.geometry.calibration,
        "voxel_to_world": scan.geometry.voxel_to_world.tolist() if placed else None,
        "frames_per_second": scan.frames_per_second,
        "projection": scan.projection,
        "resampled": scan.resampled,
        "notes": scan.notes,
    }
    if as_json:
        print_json(facts)
        return
    del facts["voxel_to_world"]
    print_table([[key.replace("_", " "), _in_words(value)] for key, value in facts.items() if value])


def _in_words(value: object) -> str:
    if isinstance(value, tuple):
        return (" " if isinstance(value[0], str) else " x ").join(map(_in_words, value))
    return f"{value:.4g}" if isinstance(value, float) else "yes" if value is True else str(value)
