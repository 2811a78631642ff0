import subprocess
import sys

import numpy as np
import pytest
from support.phantoms import ANISOTROPIC

from napari_vesselseg.io.volumes import write_volume

SCRIPT = """
import sys
from pathlib import Path
import napari
from qtpy.QtCore import QTimer
from napari_vesselseg.widgets import launch
from napari_vesselseg.widgets.window import main_window_of

def close_when_ready(panel):
    if panel.stage.sides is None or panel.stage.is_busy:
        QTimer.singleShot(100, lambda: close_when_ready(panel))
    elif sys.argv[1] == "script":
        panel.viewer.close()
    else:
        main_window_of(panel).close(quit_app=sys.argv[1] == "exit")

open_window = launch.open_window
launch.open_window = lambda *choice: (panel := open_window(*choice), close_when_ready(panel))[0]
launch.launch(Path(sys.argv[2]), None)
print("ended")
"""


@pytest.mark.parametrize("how", ["window", "exit", "script"])
def test_the_program_ends_cleanly_with_a_ct_open(qapp, tmp_path, how):
    write_volume(path := tmp_path / "ct.nii.gz", np.zeros(ANISOTROPIC.shape, np.int16), ANISOTROPIC)
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT, how, path], capture_output=True, text=True, timeout=180, check=False
    )
    assert (result.returncode, result.stdout.strip()) == (0, "ended"), result.stderr
    assert "Traceback" not in result.stderr
