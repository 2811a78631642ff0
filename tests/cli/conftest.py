import sys
from types import SimpleNamespace

import pytest

from napari_vesselseg.cli import main


@pytest.fixture
def vesselseg(monkeypatch, capfd):
    """Runs the command in this process, so that the model stays loaded between tests."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["vesselseg", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capfd.readouterr()
        return SimpleNamespace(code=ended.value.code, out=out, err=err)

    return run
