"""Edits a study's first case until it is killed. Edit n sets pixel n, and is then printed with its time."""

import sys
import time
from pathlib import Path

import numpy as np

from napari_vesselseg.editing.edit import Edit
from napari_vesselseg.review.autosave import Autosave
from napari_vesselseg.review.study import Study


def edit_forever(folder, report):
    stored = Study.open([folder]).entries[0].open()
    Autosave(stored)
    document = stored.document
    for number in range(np.count_nonzero(document.mask), document.mask.size):
        document.apply(
            Edit(np.array([np.unravel_index(number, document.mask.shape)]), np.array([2], np.uint8))
        )
        print(number, time.time(), file=report, flush=True)
        time.sleep(0.01)


if __name__ == "__main__":
    edit_forever(Path(sys.argv[1]), sys.stdout)
