from pathlib import Path
from typing import Annotated, Literal

import typer

from napari_vesselseg.cli.common import Device, KindChoice, Overwrite, SeriesChoice, progress_bar, report
from napari_vesselseg.errors import VesselsegError


def segment(
    inputs: Annotated[list[Path], typer.Argument(help="Files and folders.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the masks.")],
    model: Annotated[str | None, typer.Option(help="A stored model's name, or a model file.")] = None,
    target: Annotated[
        Literal["tree", "major", "segments"], typer.Option(help="What to mark on X-ray.")
    ] = "tree",
    device: Device = "auto",
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Also write the probabilities.")
    ] = False,
    series: SeriesChoice = None,
    kind: KindChoice = None,
    overwrite: Overwrite = False,
) -> None:
    """Find the vessels, and write a mask for each case."""
    from napari_vesselseg.inference.process import shared_process

    shared_process().start()  # torch loads while the files are sorted and read
    from napari_vesselseg.inference.batch import Batch
    from napari_vesselseg.io.cases import find_cases

    cases = find_cases(inputs, skip=output)
    batch = Batch(cases, output, model, target, device, probabilities, series, kind, overwrite)
    failures = 0
    with progress_bar() as bar:
        task = bar.add_task("Finding vessels", total=len(cases))
        for outcome in batch.run(lambda done: bar.update(task, completed=done)):
            if isinstance(outcome, VesselsegError):
                failures += 1
                report(outcome)
                continue
            print(*outcome.files, sep="\n")
            for note in outcome.notes:
                report(f"{outcome.name}: {note}")
    if failures:
        raise typer.Exit(1)
