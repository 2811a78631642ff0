import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from napari_vesselseg.simulate import simulate_angiogram, simulate_cine, simulate_ct

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's own store."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("VESSELSEG_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def data():
    if not (folder := os.environ.get("VESSELSEG_TEST_DATA")):
        pytest.skip("VESSELSEG_TEST_DATA does not name the folder of real scans")
    return Path(folder)


@pytest.fixture(scope="session")
def angiogram():
    return simulate_angiogram()


@pytest.fixture(scope="session")
def cine():
    return simulate_cine(frames=5)


@pytest.fixture(scope="session")
def ct():
    return simulate_ct()


@pytest.fixture(scope="session")
def heart(ct):
    """The part of `ct` that holds the aortic root and most of the arteries, which is quicker to segment."""
    box, (scan, truth) = np.s_[40:135, 20:156, 50:186], ct
    grid = scan.geometry.crop(box)
    return replace(scan, pixels=scan.pixels[box], geometry=grid), replace(
        truth, mask=truth.mask[box], geometry=grid
    )
