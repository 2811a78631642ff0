"""Options and output that several commands share."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from rich.progress import Progress
    from vesselseg_training.process import Listener, Update

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")]
Labels = Annotated[str | None, typer.Option(help="A CT mask's values 1, 2, ..., as aorta,coronary.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]
SeriesChoice = Annotated[str | None, typer.Option(help="Which CT series or phase, where there are several.")]
KindChoice = Annotated[
    Literal["cine", "volume"] | None, typer.Option(help="What a stack is, where it could be either.")
]


def report(message: object) -> None:
    """One line on standard error, with no markup read into it."""
    print(message, file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def progress_bar() -> Progress:
    """On standard error, and only on a terminal."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True, soft_wrap=True, markup=False, highlight=False)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    quiet = not console.is_terminal
    return Progress(
        *columns, console=console, transient=True, disable=quiet, redirect_stdout=sys.stdout.isatty()
    )


@contextmanager
def showing_updates() -> Iterator[Listener]:
    """A progress bar for a training process, with its notes above it."""
    with progress_bar() as bar:
        task = bar.add_task("Starting", total=1)

        def show(update: Update) -> None:
            if update.done < bar.tasks[0].completed:  # a new stage, with a time left of its own
                bar.reset(task)
            bar.update(task, description=update.doing, completed=update.done)
            for note in update.notes:
                report(note)

        yield show
