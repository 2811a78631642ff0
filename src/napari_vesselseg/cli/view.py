from pathlib import Path
from typing import Annotated, Literal

import typer


def view(
    path: Annotated[Path | None, typer.Argument(help="A file or folder to open.")] = None,
    sample: Annotated[
        Literal["angiogram", "cine", "ct"] | None, typer.Option(help="Open a simulated scan.")
    ] = None,
) -> None:
    """Open napari with the panel."""
    from napari_vesselseg.errors import reading

    if path and sample:
        raise typer.BadParameter("give a path or a sample, not both")
    if path:
        with reading(path):
            path.stat()
    from napari_vesselseg.widgets.launch import launch

    launch(path, sample)
