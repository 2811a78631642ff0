import re
from pathlib import Path

from PIL import Image
from support.volumes import dice

ROOT = Path(__file__).parents[1]


def test_the_python_example_runs(tmp_path, monkeypatch, angiogram):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(angiogram[0].pixels).save("angiogram.png")
    Image.fromarray(angiogram[1].mask).save("angiogram_gt.png")
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/scripting.md").read_text("utf-8"), re.S)
    names = {}
    exec(example, names)
    assert dice(names["restored"], angiogram[1]) > dice(names["without"], angiogram[1])
    assert (tmp_path / "angiogram_mask.png").exists()


def test_every_link_leads_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [
        page.parent / link
        for page in pages
        for link in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text("utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
