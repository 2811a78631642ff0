import threading
from pathlib import Path
from typing import Annotated, cast

import typer

from napari_vesselseg.cli.common import KindChoice, Labels, Overwrite, SeriesChoice, progress_bar, report
from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.export.formats import BURNT_IN_NOTICE, DEFAULT, FORMATS, SEG_NOTICE, SHEET, Format

_FORMAT_HELP = f"Any of {', '.join(FORMATS)}, with commas; {','.join(DEFAULT)} unless given."


def export(
    path: Annotated[Path, typer.Argument(help="A scan, or a study's folder.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")],
    formats: Annotated[list[str] | None, typer.Option("--format", "-f", help=_FORMAT_HELP)] = None,
    mask: Annotated[
        Path | None, typer.Option(help="A mask, or a folder of them, instead of the reviewed ones.")
    ] = None,
    no_pictures_of: Annotated[
        list[int] | None, typer.Option(help="A case number whose pictures must not leave.")
    ] = None,
    labels: Labels = None,
    series: SeriesChoice = None,
    kind: KindChoice = None,
    overwrite: Overwrite = False,
) -> None:
    """Write masks, meshes, DICOM SEG, tables, a data set or a report."""
    chosen = [name.strip().lower() for text in formats or DEFAULT for name in text.split(",")]
    if unknown := [name for name in chosen if name not in FORMATS]:
        raise VesselsegError(unknown[0] or "--format", "it is not a format", f"use {', '.join(FORMATS)}")
    from napari_vesselseg.export.job import Export
    from napari_vesselseg.io.pairing import masks_in
    from napari_vesselseg.review.study import Study

    study = Study.open([path], skip=output)
    entries, masks = study.entries, {}
    if mask:
        if not mask.is_dir() and len(entries) > 1:
            raise VesselsegError(mask, f"it is one mask for {len(entries)} cases", "give a folder of masks")
        masks = (
            masks_in(mask, {entry.name for entry in entries}) if mask.is_dir() else {entries[0].name: mask}
        )
    job = Export(study, entries, cast(list[Format], chosen), masks, labels, series, kind)
    with progress_bar() as bar:
        task = bar.add_task("Exporting", total=1)
        outcome = job.write(
            output,
            lambda done: bar.update(task, completed=done),
            threading.Event(),
            overwrite=overwrite,
            withheld=frozenset(no_pictures_of or ()),
            sheets=True,
        )
    for file in outcome.files:
        print(file)
    if left_out := sum(not job.has_mask(entry) for entry in entries):
        report(f"{left_out} of {len(entries)} cases have no mask, and were left out.")
    if any(file.suffix == ".dcm" for file in outcome.files):
        report(SEG_NOTICE)
    if any(file.suffix == ".jpg" for file in outcome.files):
        report(f"{BURNT_IN_NOTICE}: look at {output / SHEET}-*.jpg before you share them.")
    for failure in outcome.failures:
        report(failure)
    if outcome.failures:
        raise typer.Exit(1)
