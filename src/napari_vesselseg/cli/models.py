from pathlib import Path
from typing import Annotated

import typer

from napari_vesselseg.cli.common import AsJson, print_json, print_table

app = typer.Typer(rich_markup_mode=None)

_SCANS = {"xray": "X-ray", "ct": "CT"}


@app.callback(invoke_without_command=True)
def models(context: typer.Context, as_json: AsJson = False) -> None:
    """List, import and choose models."""
    if context.invoked_subcommand is None:
        list_(as_json)


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the stored models. Those in use have a star."""
    from napari_vesselseg.models.store import chosen_name, list_models

    stored = [(model, model.name == chosen_name(model.card.modality)) for model in list_models()]
    if as_json:
        print_json(
            {
                m.name: {"in_use": used, "file": str(m.path), **m.card.model_dump(exclude={"trained_on"})}
                for m, used in stored
            }
        )
    else:
        print_table(
            [
                [
                    "*" * used,
                    m.name,
                    _SCANS[m.card.modality],
                    f"from {m.card.parent}" if m.card.parent else "",
                    m.card.first_score,
                ]
                for m, used in stored
            ]
        )


@app.command()
def show(model: Annotated[str, typer.Argument(help="A name or a file.")], as_json: AsJson = False) -> None:
    """Print a model's card."""
    from napari_vesselseg.models.store import find_model

    card = find_model(model).card
    if as_json:
        print_json(card.model_dump())
        return
    print(f"{card.name}: {card.about}\n\nTraining: {card.training}\n\nTerms: {card.terms}\n")
    print_table([[score.data, score.metric, f"{score.value:.3f}"] for score in card.scores])
    print(card.scoring, "", *(f"- {limit}" for limit in card.limits), sep="\n")


@app.command("import")
def import_(
    file: Path, name: Annotated[str | None, typer.Option(help="Instead of the name on its card.")] = None
) -> None:
    """Copy a model file into the store."""
    from napari_vesselseg.models.store import import_model

    model = import_model(file, name)
    print(f"Imported {model.name}. To make it the default: vesselseg models use {model.name}")


@app.command()
def use(name: str) -> None:
    """Make a stored model the default for its kind of scan."""
    from napari_vesselseg.models.store import choose_model

    model = choose_model(name)
    print(f"{model.name} is now used for {_SCANS[model.card.modality]}.")
