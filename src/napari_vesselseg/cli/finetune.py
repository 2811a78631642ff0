import shutil
from pathlib import Path
from typing import Annotated, Literal

import typer

from napari_vesselseg.atomic import replacing
from napari_vesselseg.cli.common import AsJson, Device, Overwrite, print_json, print_table, showing_updates
from napari_vesselseg.errors import VesselsegError


def finetune(
    data: Annotated[Path, typer.Argument(help="A study's folder, or one that holds images/ and labels/.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The new model's file.")],
    model: Annotated[str | None, typer.Option(help="The model to start from: a name or a file.")] = None,
    target: Annotated[
        Literal["tree", "major", "segments"], typer.Option(help="What X-ray labels mark.")
    ] = "tree",
    labels: Annotated[
        str | None, typer.Option(help="What CT labels' values 1, 2 mean: aorta,coronary.")
    ] = None,
    patients: Annotated[Path | None, typer.Option(help="A CSV with the columns case and patient.")] = None,
    minutes: Annotated[
        float | None,
        typer.Option(min=0.01, max=100_000, help="The time in all; 3 for X-ray and 15 for CT unless given."),
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="End sooner, after this many steps.")] = None,
    pictures: Annotated[Path | None, typer.Option(help="A folder for pictures of old beside new.")] = None,
    device: Device = "auto",
    as_json: AsJson = False,
    overwrite: Overwrite = False,
) -> None:
    """Improve a model on your cases, and check it against the old one."""
    from vesselseg_training.improve.job import Job, fine_tuned

    from napari_vesselseg.io.files import check_writable
    from napari_vesselseg.io.formats import suffix_of
    from napari_vesselseg.review.shelf import is_read_only

    if output.is_dir() or suffix_of(output):
        raise VesselsegError(output, "it is no name for a model file", "end it in .safetensors")
    check_writable(output, (), overwrite=overwrite)
    if is_read_only(output.absolute().parent):
        raise VesselsegError(output, "its folder cannot be written", "choose another")
    job = Job(
        data=[data],
        model=model,
        target=target,
        labels=labels,
        patients=patients,
        minutes=minutes,
        steps=steps,
        device=device,
    )
    with showing_updates() as listener, fine_tuned(job, listener) as result:
        outcome = result.outcome
        copies = {} if outcome.verdict == "worse" else {output: result.model}
        copies |= {pictures / file.name: file for file in result.pictures} if pictures else {}
        for copy, file in copies.items():
            check_writable(copy, (), overwrite=overwrite)
            with replacing(copy) as draft:
                shutil.copyfile(file, draft)
    if as_json:
        means = {
            key: one and one.model_dump()
            for key, one in (("whole", outcome.whole), ("edited", outcome.edited))
        }
        print_json({"verdict": outcome.verdict, **means, **outcome.model_dump()})
    else:
        print(outcome.headline, *outcome.details(), sep="\n")
        print_table(
            [
                [case.name, str(case.whole), f"edited {case.edited}" if case.edited else ""]
                for case in outcome.cases
            ]
        )
        if outcome.verdict != "worse":
            print(f"Wrote {output}. To use it: vesselseg models import {output}")
    if outcome.verdict == "worse":
        raise typer.Exit(1)
