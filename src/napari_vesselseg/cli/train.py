import os
from pathlib import Path
from typing import Annotated

import typer

from napari_vesselseg.cli.common import Device, Overwrite, report, showing_updates
from napari_vesselseg.errors import VesselsegError


def train(
    recipe: Annotated[str, typer.Argument(help="A TOML file, or the name of a bundled recipe.")],
    data: Annotated[Path, typer.Option(help="The folder that the recipe's data paths start from.")] = Path(),
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The run's folder; runs/NAME unless given.")
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", help="Change a setting, as in schedule.steps=100.")
    ] = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Train a model from a recipe. Run it again to resume."""
    from vesselseg_training.process import train
    from vesselseg_training.recipe import parse_changes, read_recipe

    from napari_vesselseg.io.files import check_writable

    chosen = read_recipe(recipe, parse_changes(settings or []))
    folder = output or Path("runs", chosen.name)
    leads = os.environ.get("RANK", "0") == "0"
    if (folder / "model.safetensors").exists() and not overwrite:
        raise VesselsegError(
            folder, "its run has finished", "choose another folder, or go on with --overwrite"
        )
    if not (folder / "checkpoint.safetensors").exists():
        for name in ("log.csv", "curves.png"):
            check_writable(folder / name, (), overwrite=overwrite)
    with showing_updates() as listener:
        model = train(chosen, data, folder, device, listener if leads else None)
    if leads:
        print(model)
        report(f"To use it: vesselseg models import {model}")
