"""Where a case's review is kept, and who may write there.

A review lies beside its source, so that it is found however the scan is opened, and moves with it.
When that folder cannot be written, a spare one in the user's own data folder takes over.
"""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.io.formats import STUDY_FOLDER
from napari_vesselseg.models.store import home
from napari_vesselseg.review.record import Record, read_record


def study_folders(sources_folder: Path) -> tuple[Path, Path]:
    """The usual study folder for the sources in a folder, and its spare."""
    digest = hashlib.sha256(os.fsencode(sources_folder.resolve())).hexdigest()[:20]
    return sources_folder / STUDY_FOLDER, home() / "studies" / digest


def is_read_only(folder: Path) -> bool:
    """Whether it, or the folder it would be made in, is marked so. Root could write there, and must not."""
    for place in (folder, *folder.parents):
        with suppress(OSError):
            return not place.stat().st_mode & 0o222 and os.name != "nt"
    return False


def shelf_name(source: str, part: str) -> str:
    return f"{source}@{part}" if part else source


@dataclass(frozen=True)
class Shelf:
    folders: tuple[Path, ...]
    """In order of preference."""

    @classmethod
    def beside(cls, source: Path, part: str) -> Shelf:
        return cls(tuple(folder / shelf_name(source.name, part) for folder in study_folders(source.parent)))

    @property
    def writable(self) -> list[Path]:
        return [folder for folder in self.folders if not is_read_only(folder)] or [self.folders[-1]]

    def latest(self) -> tuple[Path, Record] | None:
        found = [(folder, record) for folder in self.folders if (record := read_record(folder))]
        return max(found, key=lambda pair: pair[1].revision, default=None)

    @cached_property
    def _locks(self) -> dict[Path, BaseFileLock]:
        return {folder: FileLock(folder / "lock", thread_local=False) for folder in self.folders}

    def claim(self, name: str, revision: int) -> None:
        """Become the case's only writer. The system drops the lock when a process dies."""
        if any(lock.is_locked for lock in self._locks.values()):
            return
        for folder in self.writable:
            with suppress(OSError, NotImplementedError):  # no lock where nothing can be saved either
                folder.mkdir(parents=True, exist_ok=True)
                try:
                    self._locks[folder].acquire(blocking=False)
                except Timeout:
                    raise VesselsegError(
                        name, "another window is working on it", "leave the case there, then open it again"
                    ) from None
                break
        try:
            self.check_unchanged(name, revision)
        except VesselsegError:
            self.release()
            raise

    def check_unchanged(self, name: str, revision: int) -> None:
        if (latest := self.latest()) and latest[1].revision > revision:
            raise VesselsegError(name, "another window has changed it", "open it again to see that work")

    def release(self) -> None:
        for lock in self._locks.values():
            lock.release(force=True)
