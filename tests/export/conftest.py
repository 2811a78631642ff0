import threading

import pytest

from napari_vesselseg.export.job import Export
from napari_vesselseg.review.study import Study


@pytest.fixture
def export(tmp_path):
    """Export a scan or a folder into `tmp_path / "out"`."""

    def run(path, *formats, **options):
        study = Study.open([path])
        job = Export(study, study.entries, formats)
        return job.write(tmp_path / "out", lambda _: None, threading.Event(), **options)

    return run
