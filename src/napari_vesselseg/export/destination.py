"""The folder that an export writes to."""

from dataclasses import dataclass, field
from pathlib import Path

from napari_vesselseg.io.files import check_writable


@dataclass
class Destination:
    folder: Path
    sources: frozenset[Path]
    """Resolved. They are never written to."""
    overwrite: bool = False
    written: list[Path] = field(default_factory=list)

    def claim(self, name: str | Path) -> Path:
        """The path of a file that is about to be written, or a refusal."""
        path = self.check(name)
        self.written.append(path)
        return path

    def check(self, name: str | Path) -> Path:
        path = self.folder / name
        check_writable(path, self.sources & {path.resolve()}, overwrite=self.overwrite)
        return path
