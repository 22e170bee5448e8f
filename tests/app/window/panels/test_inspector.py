from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPoint, Qt

from fsgui.window.dialogs.compare import CompareDialog
from fsgui.window.panels.inspector.class_portrait import ClassPortrait
from fsgui.window.panels.inspector.heat import HeatPanel, heat_overlay
from fsgui.window.panels.inspector.why import WhyPanel
from fsosr.results import Status
from fsosr.session.operations.labelling import Labelling
from fsosr.session.snapshot import CODE

LEFT = Qt.MouseButton.LeftButton


def test_a_class_portrait_points_out_a_wrong_example(qtbot, state, show, wait, photos):
    wrong = photos("fir")[0]
    state.send(Labelling.confirm([*photos("fish")[:4], wrong], "fish"))
    wait(lambda: state.saved)
    portrait = show(ClassPortrait, width=280)
    portrait.show_class(next(info.id for info in state.snapshot.classes if info.name == "fish"))
    wait(lambda: portrait.typical.tiles)
    assert "The first is under half" in portrait.verdict.text()
    qtbot.mouseClick(portrait.least.tiles[0], LEFT)
    assert state.selection.current == wrong


def test_the_reasons_follow_the_selection_and_an_example_opens_beside_it(qtbot, state, show, wait, photos):
    why = show(WhyPanel, width=280)
    for kind in ("fish", "fir"):
        state.selection.set(photos(kind)[:1])
        wait(lambda kind=kind: why.bars.bars and why.bars.bars[0].name == kind)
        assert why.nearest.tiles[0].pictured.caption == kind
        assert np.isclose(sum(bar.share for bar in why.bars.bars), 1, atol=1e-4)
    qtbot.mouseClick(why.nearest.tiles[1], LEFT)
    wait(lambda: why.findChild(CompareDialog))
    pair = why.findChild(CompareDialog)
    assert [pane.view.image for pane in (pair.image, pair.sides[0])] == [photos("fir")[0], why.nearest.ids[1]]
    assert [side.title.text().partition(",")[0] for side in pair.sides] == [
        bar.name for bar in why.bars.bars[:2]
    ]
    assert state.selection.current == photos("fir")[0]
    pair.reject()
    state.selection.clear()
    assert not why.bars.isVisible()


def test_an_image_that_is_not_safely_background_says_why_it_has_another_label(state, show, wait, photos):
    why, snapshot = show(WhyPanel, width=280), state.snapshot
    ids = {info.name: info.id for info in snapshot.classes}
    state.selection.set(photos("fish", Status.SUGGESTED)[:1])
    wait(lambda: why.bars.bars)
    notes = {}
    for label, background in (("fir", "fish"), ("fish", "fish"), ("fish", "fir")):
        labels = np.full_like(snapshot.label, ids[label])
        state.snapshot = replace(
            snapshot, label=labels, background=ids[background], pass_line="About 5% pass."
        )
        why.refresh()
        notes[label, background] = why.held_back.isVisible() and why.held_back.text()
    state.snapshot = snapshot
    note = notes.pop(("fir", "fish"))
    assert note.startswith("Probably fish, but not safely")
    assert "5%" in note
    assert not any(notes.values())


def test_a_flagged_image_whose_class_leads_says_that_it_is_unusual(state, show, wait, photos):
    why, snapshot = show(WhyPanel, width=280), state.snapshot
    state.selection.set(photos("fish", Status.SUGGESTED)[:1])
    wait(lambda: why.bars.bars)
    state.snapshot = replace(snapshot, status=np.full_like(snapshot.status, CODE[Status.UNKNOWN]))
    why.refresh()
    state.snapshot = snapshot
    assert why.held_back.text().startswith("Probably fish, but unusual")


def test_the_overlay_is_never_that_of_another_image(qtbot, state, show, wait, photos):
    heat, overlays = show(HeatPanel, width=280), []
    heat.overlay_changed.connect(overlays.append)
    state.selection.set(photos("fish")[:1])
    wait(heat.switch.isVisible)
    qtbot.mouseClick(heat.switch, LEFT, pos=QPoint(8, heat.switch.height() // 2))
    wait(lambda: overlays)
    state.selection.set(photos("fir")[:1])
    assert [overlay.isNull() for overlay in overlays] == [False, True]
    wait(lambda: len(overlays) == 3)
    assert overlays[2] != overlays[0]
    qtbot.keyClick(heat.switch, Qt.Key.Key_Space)
    assert overlays[-1].isNull()


def test_the_overlay_covers_only_the_region_and_dims_what_is_cold(qapp):
    overlay = heat_overlay(np.array([[0.0, 0.0, 1.0, 1.0]]), (0.5, 0, 1, 0.5))

    def at(x, y):
        return overlay.pixelColor(int(x * overlay.width()), int(y * overlay.height()))

    assert at(0.25, 0.25).alpha() == at(0.75, 0.75).alpha() == 0
    assert at(0.55, 0.25).lightness() < 50 < 120 < at(0.95, 0.25).lightness()
