import subprocess
import sys

import pytest

SCRIPT = """
import sys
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
launch.launch(None, "ct")
print("ended")
"""


@pytest.mark.parametrize("how", ["window", "exit", "script"])
def test_the_program_ends_cleanly_with_a_ct_open(qapp, how):
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT, how], capture_output=True, text=True, timeout=180, check=False
    )
    assert (result.returncode, result.stdout.strip()) == (0, "ended"), result.stderr
    assert "Traceback" not in result.stderr
