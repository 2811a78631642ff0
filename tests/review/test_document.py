import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from support.phantoms import FLAT, Faulty
from support.review import prediction, stroke

from napari_vesselseg import VesselsegError
from napari_vesselseg.editing.branches import remove_branch
from napari_vesselseg.review.document import Document
from napari_vesselseg.review.record import Coverage

PHANTOM = Faulty(FLAT)
FOUND = prediction(PHANTOM.mask)


def predicted():
    document = Document(PHANTOM.scan)
    document.set_prediction(FOUND, "tree")
    return document


def state(document):
    return document.mask.tobytes(), document.marks.tobytes(), document.basis, document.prediction


@given(
    st.lists(
        st.tuples(st.sampled_from(["paint", "erase", "slide", "model", "undo", "redo"]), st.integers(1, 19)),
        max_size=25,
    )
)
def test_undo_and_redo_retrace_every_step(actions):
    document = predicted()
    states, at = [state(Document(PHANTOM.scan)), state(document)], 1
    for action, number in actions:
        version = document.version
        if action in ("paint", "erase"):
            stroke(document, (100, 12 * number), 255 * (action == "paint"))
        elif action == "slide":
            document.set_threshold(number / 20)
        elif action == "model":
            document.set_prediction(FOUND, "tree")
        else:
            getattr(document, action)()
        if action in ("undo", "redo"):
            at = min(max(at + (1 if action == "redo" else -1), 0), len(states) - 1)
        elif document.version != version:
            states, at = [*states[: at + 1], state(document)], at + 1
        assert state(document) == states[at]
    assert np.array_equal(FOUND.mask, prediction(PHANTOM.mask).mask)


def test_sensitivity_keeps_edits_and_comes_back_to_the_same_mask():
    document = predicted()
    document.apply(remove_branch(document.subject(), PHANTOM.remove))
    stroke(document, (104, 60), 255)
    edited, removed = document.mask.copy(), (FOUND.mask > 0) & (document.mask == 0)
    document.set_threshold(0.05)
    assert document.mask.sum() > 1.2 * edited.sum()
    assert not document.mask[:85][
        ndimage.binary_dilation(removed, iterations=4)[:85]
    ].any()  # not even its outline
    document.set_threshold(0.95)
    assert document.mask[106, 60]
    document.set_threshold(0.5)
    assert np.array_equal(document.mask, edited)


def test_an_edit_or_an_undo_withdraws_approval_and_a_note_does_not():
    document = predicted()
    for change in (lambda: stroke(document, (20, 20), 255), document.undo):
        document.decide("approved", "reviewer", Coverage(extent="tree"))
        document.set_note(f"fine {document.version}")
        stroke(document, (180, 20), 0)  # changes nothing
        assert document.decision.model == "test"
        change()
        assert document.decision is None


def test_an_approval_needs_a_mask_and_its_coverage():
    with pytest.raises(VesselsegError, match="no mask"):
        Document(PHANTOM.scan).decide("approved", "reviewer", Coverage(extent="tree"))
    with pytest.raises(VesselsegError, match="covers nothing"):
        predicted().decide("approved", "reviewer")
