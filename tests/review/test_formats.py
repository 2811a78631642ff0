"""Whatever is stored comes back as it was."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from safetensors.numpy import save_file

from napari_vesselseg import Geometry, Scan
from napari_vesselseg.models.card import METADATA_KEY, CtnSpec, ModelCard, read_card
from napari_vesselseg.review.record import Calibration, Markers
from napari_vesselseg.review.shelf import Shelf
from napari_vesselseg.review.storage import StoredCase

SIZES, INDICES = st.floats(0.01, 5), st.tuples(st.floats(0, 8192), st.floats(0, 8192))


@given(
    kind=st.sampled_from(["frame", "cine", "volume"]),
    mask=arrays(np.uint8, st.tuples(*[st.integers(2, 6)] * 3)),
    note=st.text(),
    calibration=st.none() | st.builds(Calibration, spacing_mm=st.tuples(SIZES, SIZES), source=st.text()),
    markers=st.builds(Markers, lesion=INDICES, placed=st.tuples(INDICES, INDICES)),
)
def test_a_review(kind, mask, note, calibration, markers):
    mask = mask[0] if kind == "frame" else mask
    scan = Scan(np.ones_like(mask), kind, Geometry(mask.shape[kind == "cine" :]))
    with TemporaryDirectory() as folder:
        first = StoredCase(scan, Shelf((Path(folder),)), "a")
        first.document.replace_mask(mask)
        first.document.set_note(note)
        if kind != "volume":
            first.document.calibrate(calibration)
            first.document.place_markers(markers, 1)
        first.save()
        first.shelf.release()
        ours, back = first.document, StoredCase(scan, Shelf((Path(folder),)), "a").document
    assert np.array_equal([back.mask, back.marks], [mask, mask > 0])
    for field in ("note", "calibration", "markers", "edited"):
        assert getattr(back, field) == getattr(ours, field)
    assert back.scan.geometry == ours.scan.geometry


@given(st.text(), st.lists(st.text(), max_size=3), st.floats(0.1, 5))
def test_a_model_card(text, limits, spacing):
    spec = CtnSpec(spacing_mm=spacing)
    card = ModelCard(name="a", summary=text, training=text, terms=text, limits=limits, architecture=spec)
    with TemporaryDirectory() as folder:
        path = Path(folder, "a.safetensors")
        save_file({"x": np.zeros(1)}, path, {METADATA_KEY: card.model_dump_json()})
        assert read_card(path) == card
