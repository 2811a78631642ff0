"""Whose name goes on a decision."""

import getpass
from contextlib import suppress

from napari_vesselseg.atomic import replacing
from napari_vesselseg.models.store import home


def reviewer_name() -> str:
    """The name last given, or else the login name."""
    with suppress(OSError, ValueError):
        if name := (home() / "reviewer.txt").read_text("utf-8").strip():
            return name
    return getpass.getuser()


def set_reviewer_name(name: str) -> None:
    with replacing(home() / "reviewer.txt") as draft:
        draft.write_text(name, "utf-8")
