"""Segmenting many cases into a folder."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from napari_vesselseg.errors import VesselsegError
from napari_vesselseg.inference.process import Progress
from napari_vesselseg.inference.segment import segment
from napari_vesselseg.io.cases import Case
from napari_vesselseg.io.files import check_writable
from napari_vesselseg.io.load import load_case
from napari_vesselseg.io.masks import default_mask_path, mask_files, save_mask
from napari_vesselseg.models.store import find_model
from napari_vesselseg.scan import Kind, Scan
from napari_vesselseg.scan.labels import Target


@dataclass(frozen=True)
class Written:
    name: str
    files: list[Path]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Batch:
    cases: list[Case]
    folder: Path
    model: str | None = None
    target: Target = "tree"
    device: str = "auto"
    probabilities: bool = False
    series: str | None = None
    kind: Kind | None = None
    overwrite: bool = False

    def run(self, progress: Progress) -> Iterator[Written | VesselsegError]:
        """Each case's outcome in turn; a failure does not stop the rest. `progress` counts in cases."""
        if self.model:
            find_model(self.model)
        sources = {file.resolve() for case in self.cases for file in case.files}
        with ThreadPoolExecutor(1) as reader:  # the next case is read while the model works
            reads = (
                reader.submit(load_case, case, series=self.series, kind=self.kind) for case in self.cases
            )
            upcoming = next(reads, None)
            for index in range(len(self.cases)):
                assert upcoming
                current, upcoming = upcoming, next(reads, None)
                try:
                    yield self._finish(current.result(), sources, index, progress)
                except VesselsegError as error:
                    yield error
                progress(index + 1)

    def _finish(self, scan: Scan, sources: set[Path], index: int, progress: Progress) -> Written:
        path = default_mask_path(self.folder, scan)
        for file in mask_files(path, scan, probabilities=self.probabilities).values():
            check_writable(file, {*scan.sources, *sources & {file.resolve()}}, overwrite=self.overwrite)
        found = segment(
            scan,
            model=self.model,
            target=self.target,
            device=self.device,
            progress=lambda done: progress(index + done),
        )
        files = save_mask(path, found, scan, probabilities=self.probabilities, overwrite=self.overwrite)
        return Written(scan.name, files, scan.notes + found.notes)
