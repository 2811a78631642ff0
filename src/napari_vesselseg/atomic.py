"""Writing a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from napari_vesselseg.errors import VesselsegError


@contextmanager
def replacing(path: Path, suffix: str = "") -> Iterator[Path]:
    """A draft beside `path`, ending in `suffix`, that takes its place if the block succeeds."""
    draft = path.with_name(f".{secrets.token_hex(6)}{suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except (OSError, RuntimeError) as error:  # ITK raises RuntimeError
        reason = getattr(error, "strerror", None) or "the write failed"
        cause = f"it could not be saved ({reason.lower()})"
        raise VesselsegError(path, cause, "free some space or choose another folder") from error
    finally:
        with suppress(OSError):
            draft.unlink()
