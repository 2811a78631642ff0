import pytest
from PIL import Image
from support.phantoms import Faulty
from support.window import User

from napari_vesselseg.io.volumes import write_volume
from napari_vesselseg.simulate import simulate_angiogram
from napari_vesselseg.widgets import dialogs


@pytest.fixture
def user(qtbot, monkeypatch):
    """A real window with the panel. A question that a test did not expect fails it."""
    for name in ("confirm", "choose"):
        monkeypatch.setattr(dialogs, name, lambda *question: pytest.fail(f"unexpected question: {question}"))
    user = User()
    yield user
    monkeypatch.setattr(dialogs, "confirm", lambda *_: True)
    if not user.is_closed:
        user.close()


@pytest.fixture
def answer(monkeypatch):
    """Set what the user replies to a dialog. Returns the list of times it was asked."""

    def set_reply(dialog, reply):
        asked = []
        monkeypatch.setattr(dialogs, dialog, lambda *question: (asked.append(question), reply)[1])
        return asked

    return set_reply


@pytest.fixture
def folder(tmp_path):
    """Three angiograms."""
    (tmp_path / "cases").mkdir()
    for seed, name in enumerate("abc"):
        Image.fromarray(simulate_angiogram(seed)[0].pixels).save(tmp_path / "cases" / f"{name}.png")
    return tmp_path / "cases"


@pytest.fixture
def open_phantom(user, tmp_path, answer):
    """Open a scan whose mask has a break, a false branch and a missed one."""

    def open_on(grid):
        phantom = Faulty(grid)
        write_volume(tmp_path / "scan.nii.gz", phantom.scan.pixels, grid)
        write_volume(tmp_path / "faulty.nii.gz", phantom.mask.mask, grid)
        user.open(tmp_path / "scan.nii.gz")
        answer("file_to_open", tmp_path / "faulty.nii.gz")
        user.press(user.panel.decide.load)
        user.actions = 0
        return phantom

    return open_on
