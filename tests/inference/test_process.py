import subprocess
import sys
import threading
import time
from dataclasses import replace

import numpy as np
import psutil
import pytest
from support.volumes import dice

from napari_vesselseg import VesselsegError, segment
from napari_vesselseg.errors import Cancelled
from napari_vesselseg.inference.process import shared_process


def has_ended(pid):
    for _ in range(300):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.1)
    return False


@pytest.fixture
def long_cine(cine):
    return replace(cine[0], pixels=np.tile(cine[0].pixels, (60, 1, 1)))


def test_cancel_ends_the_work_and_the_next_call_succeeds(long_cine, angiogram):
    cancel, done = threading.Event(), []
    pid = shared_process().start().pid
    with pytest.raises(Cancelled):
        segment(long_cine, cancel=cancel, progress=lambda share: (done.append(share), cancel.set()))
    assert max(done) < 0.5
    assert has_ended(pid)
    assert dice(segment(angiogram[0]), angiogram[1]) > 0.9


def test_a_killed_process_gives_a_sentence(long_cine):
    with pytest.raises(VesselsegError, match="model process ended"):
        segment(long_cine, progress=lambda _: psutil.Process(shared_process().pid).kill())


def test_a_script_needs_no_main_guard_imports_no_torch_and_leaves_no_process(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, sys, napari_vesselseg\n"
        "from napari_vesselseg.inference.process import shared_process\n"
        "from napari_vesselseg.simulate import simulate_angiogram\n"
        "found = napari_vesselseg.segment(simulate_angiogram()[0])\n"
        "print(found.mask.max(), 'torch' in sys.modules, shared_process().pid, flush=True)\n"
        "os._exit(0)\n"
    )
    value, has_torch, pid = subprocess.check_output(
        [sys.executable, tmp_path / "script.py"], text=True
    ).split()
    assert (value, has_torch) == ("255", "False")
    assert has_ended(int(pid))
