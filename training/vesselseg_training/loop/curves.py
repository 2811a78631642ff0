"""A run's log, as a CSV file and as a picture."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from napari_vesselseg.atomic import replacing
from napari_vesselseg.io.tables import write_csv

COLUMNS = ("step", "rate", "loss", "soft_dice", "validation_loss", "validation_soft_dice")

Row = list[float | None]


def write_curves(folder: Path, rows: list[Row]) -> None:
    write_csv(folder / "log.csv", [COLUMNS, *rows])
    table = np.array(rows, float)
    figure = Figure((9, 3.5), layout="constrained")
    for axes, column in zip(figure.subplots(1, 2), (2, 3), strict=True):
        checked = table[np.isfinite(table[:, column + 2])]
        axes.plot(table[:, 0], table[:, column], label="training")
        axes.plot(checked[:, 0], checked[:, column + 2], ".-", label="validation" if len(checked) else None)
        axes.set(xlabel="step", ylabel=COLUMNS[column].replace("_", " "))
        axes.legend()
    with replacing(folder / "curves.png", ".png") as draft:
        figure.savefig(draft)
