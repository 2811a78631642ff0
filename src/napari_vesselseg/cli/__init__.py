"""The `vesselseg` command. Each command imports its libraries when it runs, so that help is quick."""

import logging
import sys
import warnings

import typer

from napari_vesselseg.cli import evaluate, export, finetune, info, measure, models, segment, train, view
from napari_vesselseg.cli.common import report
from napari_vesselseg.errors import VesselsegError

app = typer.Typer(
    help="Find coronary vessels in X-ray angiograms and cardiac CT. Research use only.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(view.view)
app.command()(info.info)
app.command()(segment.segment)
app.command()(evaluate.evaluate)
app.command()(measure.measure)
app.command()(export.export)
app.command()(finetune.finetune)
app.command()(train.train)
app.add_typer(models.app, name="models")


def main() -> None:
    # A damaged file gets our one sentence, without these libraries' own remarks about it.
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module=r"PIL\.")
    try:
        app()
    except VesselsegError as error:
        report(error)
        sys.exit(1)
