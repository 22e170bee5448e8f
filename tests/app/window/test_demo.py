from collections import Counter
from pathlib import Path

from fsgui.demo import kind_of
from fsgui.window.tabs.review.threshold import ScoreChart


def test_the_camera_trap_demo_finds_the_animals_and_flags_the_stranger(newcomer):
    user = newcomer.launch()
    user.push("Camera-trap demo")
    user.until(lambda: user.state and user.state.is_open and user.having("suggested"))
    user.settle()
    assert user.space.review.field_bar.look.text() == "Close look"
    assert user.space.review.field_bar.stack.isChecked()
    assert "synthetic" in user.space.status.note.text()

    scanned = user.having("suggested") + user.having("unknown")
    kinds = [kind_of(Path(user.name(image))) for image in scanned]
    labels = Counter(zip(kinds, (user.label(image)[1] for image in scanned), strict=True))
    for kind, label in {
        "empty": "empty",
        "ladybird": "ladybird",
        "snail": "snail",
        "butterfly": None,
    }.items():
        assert labels[kind, label] >= 0.75 * kinds.count(kind) > 0
    assert user.space.review.findChild(ScoreChart).counts()[0] == len(user.having("suggested"))

    folder = user.state.path.parent
    user.quit()
    assert not folder.exists()
