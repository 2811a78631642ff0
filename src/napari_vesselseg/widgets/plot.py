"""A small plot that suits napari's themes."""

from typing import Any

import numpy as np
import pyqtgraph
from qtpy.QtWidgets import QSizePolicy

from napari_vesselseg.widgets.view.palette import ANY_VESSEL


def small_plot(height: int, left: str, bottom: str = "") -> Any:
    plot = pyqtgraph.PlotWidget(background=None, enableMenu=False)
    plot.setFixedHeight(height)
    plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    plot.setMouseEnabled(x=False, y=False)
    plot.hideButtons()
    plot.setLabel("left", left)
    plot.showAxis("bottom", bool(bottom))
    if bottom:
        plot.setLabel("bottom", bottom)
    return plot


def add_line(plot: Any, colour: str = ANY_VESSEL, **pen: Any) -> Any:
    return plot.plot(
        np.empty(0), pen=pyqtgraph.mkPen(colour, width=2, **pen), connect="finite", antialias=True
    )
