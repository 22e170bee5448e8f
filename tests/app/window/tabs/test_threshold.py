from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPoint, Qt

from fsgui.window.state.lister import Lister
from fsgui.window.tabs.review.threshold import ThresholdPanel
from fsgui.window.widgets.marks import mark_of
from fsosr.results import Status
from fsosr.session.operations.labelling import Labelling
from fsosr.session.operations.settings import Settings
from fsosr.session.snapshot import CODE

LEFT = Qt.MouseButton.LeftButton


def shown(chart):
    return tuple(int(caption.split()[0]) for caption in chart.captions[::2])


def threshold_panel(state):
    return ThresholdPanel(state, Lister(state, state))


def counts(state):
    return tuple(np.sum(state.snapshot.status == CODE[each]) for each in (Status.SUGGESTED, Status.UNKNOWN))


def test_dragging_the_threshold_counts_live_and_saves_on_release(qtbot, state, show, wait):
    panel = show(threshold_panel, height=90)
    chart, before = panel.chart, counts(state)
    assert shown(chart) == before
    assert not panel.automatic.isEnabled()

    qtbot.mousePress(chart, LEFT, pos=QPoint(round(chart.x_of(chart.threshold)), 40))
    qtbot.mouseMove(chart, QPoint(1, 40))
    state.changed.emit()
    assert shown(chart) == (0, 32)
    assert counts(state) == before
    qtbot.mouseRelease(chart, LEFT, pos=QPoint(1, 40))
    wait(lambda: state.snapshot.threshold_is_manual)
    assert counts(state) == (0, 32)

    qtbot.mouseClick(panel.automatic, LEFT)
    wait(lambda: state.saved)
    assert chart.threshold == state.snapshot.automatic_threshold
    assert shown(chart) == counts(state) == before


def test_quick_arrow_keys_all_count(qtbot, state, show, wait):
    chart = show(threshold_panel, height=90).chart
    start = chart.threshold
    for _ in range(3):
        qtbot.keyClick(chart, Qt.Key.Key_Left)
    wait(lambda: state.saved)
    assert np.isclose(state.snapshot.threshold, start - 0.03)


def test_what_is_not_safely_background_is_counted_among_the_unknown(state, show):
    snapshot, first = state.snapshot, state.snapshot.classes[0]
    unknown = np.flatnonzero(snapshot.status == CODE[Status.UNKNOWN])
    best = np.full_like(snapshot.best, snapshot.classes[1].id)
    best[unknown[:2]] = best[snapshot.label == first.id] = first.id
    panel = show(threshold_panel, height=90)
    scores = snapshot.unknown.copy()
    scores[unknown[:2]] = 0.2, 0.9
    state.snapshot = replace(snapshot, best=best, unknown=scores, background=first.id)
    panel.refresh()
    details = [mark_of(state, row).detail for row in unknown[:2]]
    state.snapshot = snapshot
    assert shown(panel.chart)[0] == np.count_nonzero(snapshot.status == CODE[Status.SUGGESTED])
    assert details == [f"Not safely {first.name}", f"Probably not {first.name}"]
    assert panel.chart.captions.right == f"{len(unknown)} unknown (2 not safely {first.name})"


def test_a_closed_set_is_offered_when_flagged_images_prove_known_and_can_be_taken_back(user):
    review = user.space.review
    user.state.send(Settings.set_threshold(0.0))
    user.settle()
    assert not review.closed_offer.isVisible()
    for image in user.having("unknown"):
        kind = user.name(image).removesuffix(".jpg").partition("-")[2]
        if kind != "snail" and not review.closed_offer.isVisible():
            user.state.send(Labelling.confirm([image], kind))
            user.settle()
    user.push("These are all", review.closed_offer)
    user.settle()
    assert not user.having("unknown")
    assert review.threshold.closed.isChecked()
    assert not review.closed_offer.isVisible()
    user.push("These are all")
    user.until(lambda: user.having("unknown"))
