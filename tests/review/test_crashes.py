import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import editor
from support.phantoms import ANISOTROPIC, Faulty

from napari_vesselseg.io.volumes import write_volume
from napari_vesselseg.review.study import Study

NOISE = np.random.default_rng(0).integers(0, 255, (256, 256), np.uint8)


def kill_again_and_again(folder, delays):
    """Returns how many edits were old enough to have to survive."""
    folder.mkdir()
    Image.fromarray(NOISE).save(folder / "a.png")
    checked = 0
    for delay in delays:
        with subprocess.Popen(
            [sys.executable, editor.__file__, folder], stdout=subprocess.PIPE, text=True
        ) as child:
            lines = [child.stdout.readline()]
            time.sleep(delay)
            killed = time.time()
            child.kill()
            lines += child.stdout.readlines()
        document = Study.open([folder]).entries[0].open().document
        kept = np.count_nonzero(document.mask)
        assert document.mask.ravel()[:kept].all()
        assert np.array_equal(document.marks > 0, document.mask > 0)
        old = [
            int(number)
            for number, at in (line.split() for line in lines if line.endswith("\n"))
            if float(at) < killed - 2
        ]
        assert kept > max(old, default=-1)
        checked += len(old)
    return checked


def test_100_kills_lose_no_edit_older_than_two_seconds(tmp_path):
    delays = np.random.default_rng(0).uniform(0.1, 3.5, (4, 25))
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(kill_again_and_again, [tmp_path / str(n) for n in range(4)], delays))


SCRIPT = """
import sys
from pathlib import Path
from napari_vesselseg.review.autosave import Autosave
from napari_vesselseg.review.study import Study
stored = Study.open([Path(sys.argv[1])]).entries[0].open()
mask = (stored.document.scan.pixels % 3).astype("u1")
"""


def run(code, folder):
    return subprocess.run(
        [sys.executable, "-c", SCRIPT + code, folder], capture_output=True, text=True, check=False
    )


def test_a_program_that_ends_without_closing_still_saves(tmp_path):
    Image.fromarray(NOISE).save(tmp_path / "a.png")
    run("Autosave(stored); stored.document.replace_mask(mask)", tmp_path)
    assert np.array_equal(Study.open([tmp_path]).entries[0].open().document.mask, NOISE % 3)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_disk_that_fills_in_mid_write_keeps_the_last_save_and_says_so(tmp_path):
    """ITK reports success for a NIfTI file that it could not finish."""
    write_volume(Path(tmp_path, "a.nii"), Faulty(ANISOTROPIC).scan.pixels, ANISOTROPIC)
    result = run(
        "import resource\n"
        "stored.document.replace_mask(mask * 0 + 1); stored.save()\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))\n"
        "stored.document.replace_mask(mask); stored.save()",
        tmp_path,
    )
    assert "could not be saved" in result.stderr.splitlines()[-1]
    assert (Study.open([tmp_path]).entries[0].open().document.mask == 1).all()
