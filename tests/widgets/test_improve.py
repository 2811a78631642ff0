import numpy as np
from PIL import Image
from scipy.ndimage import grey_dilation
from vesselseg_training.data.examples import content_of
from vesselseg_training.data.patients import is_held_out

from napari_vesselseg.models.store import chosen_name, list_models
from napari_vesselseg.simulate import simulate_angiogram


def test_round_the_loop(user, tmp_path, answer, home):
    """This reviewer draws vessels wider than the model does."""
    cases = [simulate_angiogram(seed) for seed in range(8)]
    cases.sort(key=lambda case: not is_held_out(None, content_of(case[0].pixels), 0.25))
    for name, (scan, truth) in zip("abc", (cases[0], *cases[-2:]), strict=True):
        Image.fromarray(scan.pixels).save(tmp_path / f"{name}.png")
        Image.fromarray(grey_dilation(truth.mask, 5)).save(tmp_path / f"{name}_mask.png")
    panel, improve = user.panel, user.panel.improve
    user.open(tmp_path)
    assert not improve.button.isEnabled()
    user.press(panel.correct.buttons["remove"])
    for name in "ab":
        if not user.document.has_mask:
            user.press(panel.finding.button)
        user.click(np.argwhere(user.document.mask)[-40])
        assert user.document.edited
        answer("file_to_open", tmp_path / f"{name}_mask.png")
        user.press(panel.decide.load)
        user.press(panel.decide.approve)
    assert improve.button.text() == "Improve model (2 approved)"

    improve.minutes.setValue(0.5)
    user.press(improve.button)
    user.wait(lambda: improve.improver.curve)
    user.press(panel.decide.reject)  # the review goes on
    assert user.document.decision.verdict == "rejected"
    user.pause(0.6)
    assert "left" in improve.state.text()
    user.wait(lambda: not improve.improver.doing)
    assert "Too few cases to tell: 1 held-out image" in improve.verdict.text()
    assert "Where the reviewer edited" in improve.verdict.text()
    assert chosen_name("xray") == "bavt"
    user.pause(0.2)
    assert not improve.switch.visibleRegion().isEmpty()

    user.press(improve.compare)
    assert improve.dialog.cases.topLevelItem(0).text(0) == "a"
    assert improve.dialog.picture.pixmap().width() > 2 * improve.dialog.picture.pixmap().height()
    user.press(improve.switch)
    new = next(model for model in list_models() if model.card.parent == "bavt" and model.name != "bavt")
    answer("confirm", True)
    user.press(panel.finding.button)
    assert user.document.basis.model == chosen_name("xray") == new.name

    user.press(improve.models)
    assert improve.dialog.list.topLevelItem(1).text(2) == "bavt"
    user.press(improve.switch)
    assert panel.finding.model.value == chosen_name("xray") == "bavt"

    user.press(improve.button)
    user.press(improve.cancel)
    user.wait(lambda: not improve.improver.doing)
    assert (len(list_models()), list((home / "fine-tuning").glob("*/"))) == (3, [])
