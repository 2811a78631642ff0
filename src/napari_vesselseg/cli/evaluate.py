from pathlib import Path
from typing import Annotated

import typer

from napari_vesselseg.cli.common import AsJson, Overwrite, print_json, print_table, progress_bar, report


def evaluate(
    predicted: Annotated[Path, typer.Argument(help="A mask, or a folder of masks.")],
    reference: Annotated[
        Path, typer.Argument(help="Its reference, or a folder of them with the same names.")
    ],
    as_json: AsJson = False,
    csv: Annotated[Path | None, typer.Option(help="Also write the table to this file.")] = None,
    labels: Annotated[
        str | None, typer.Option(help="The reference's values 1, 2, ..., as aorta,coronary.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Score masks against references."""
    from napari_vesselseg.analysis import evaluation
    from napari_vesselseg.io.files import check_writable
    from napari_vesselseg.io.tables import write_csv

    if csv:
        check_writable(csv, [predicted, reference], overwrite=overwrite)
    with progress_bar() as bar:
        task = bar.add_task("Scoring", total=1)
        result = evaluation.evaluate(
            predicted, reference, labels=labels or (), progress=lambda done: bar.update(task, completed=done)
        )
    rows = evaluation.as_rows(result)
    if csv:
        write_csv(csv, rows)
    if as_json:
        print_json(result)
    elif result["cases"]:
        cells = [[f"{cell:.4f}" if isinstance(cell, float) else cell or "-" for cell in row] for row in rows]
        print_table([list(line) for line in zip(*cells[:2], strict=True)] if len(rows) == 3 else cells)
    for line in (*result["notes"], *result["failures"]):
        report(line)
    if result["failures"]:
        raise typer.Exit(1)
