"""The package as users get it. Its dependencies are borrowed from the environment that runs the tests."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
CHECK = """
import sys, napari_vesselseg, vesselseg_training
from importlib.resources import files
from napari_vesselseg.models.store import find_model
from napari_vesselseg.simulate import SAMPLES
for place in (napari_vesselseg.__file__, vesselseg_training.__file__, str(find_model("ctn").path)):
    assert place.startswith(sys.argv[1]), place
assert (files("napari_vesselseg") / "napari.yaml").is_file()
assert (files("napari_vesselseg") / "export/report.html").is_file()
scan, truth = SAMPLES["angiogram"]()
print(napari_vesselseg.evaluate(napari_vesselseg.segment(scan), truth)["mean"]["dice"])
"""


@pytest.mark.skipif(not ((ROOT / ".git").exists() and shutil.which("git")), reason="needs a git checkout")
def test_a_wheel_built_from_a_git_url_holds_its_files_and_segments_a_sample(tmp_path):
    pip, site = [sys.executable, "-m", "pip", "--quiet"], tmp_path / "site"
    subprocess.run(
        [*pip, "wheel", "--no-deps", "--no-build-isolation", f"git+{ROOT.as_uri()}"], cwd=tmp_path, check=True
    )
    subprocess.run([*pip, "install", "--no-deps", "--target", site, *tmp_path.glob("*.whl")], check=True)
    environment = os.environ | {"PYTHONPATH": str(site)}
    printed = subprocess.check_output([sys.executable, "-c", CHECK, site], cwd=tmp_path, env=environment)
    assert float(printed) > 0.8
