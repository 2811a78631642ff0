import re
from pathlib import Path

import pytest
from PIL import Image
from support.volumes import dice

from napari_vesselseg.cli import app

ROOT = Path(__file__).parents[1]


@pytest.fixture
def folder(tmp_path, monkeypatch, angiogram):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(angiogram[0].pixels).save("angiogram.png")
    Image.fromarray(angiogram[1].mask).save("angiogram_gt.png")
    return tmp_path


def test_the_commands_run(folder):
    (example,) = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/scripting.md").read_text("utf-8"), re.S)
    for line in example.splitlines():
        assert not app(line.split()[1:], standalone_mode=False)
    assert "Case 1: X-ray" in (folder / "out/report.html").read_text("utf-8")


def test_the_python_example_runs(folder, angiogram):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/scripting.md").read_text("utf-8"), re.S)
    names = {}
    exec(example, names)
    assert dice(names["restored"], angiogram[1]) > dice(names["without"], angiogram[1])
    assert (folder / "angiogram_mask.png").exists()


def test_every_link_leads_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [
        page.parent / link
        for page in pages
        for link in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text("utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
