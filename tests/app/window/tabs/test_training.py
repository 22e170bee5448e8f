import shutil
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QTabWidget, QWidget

from fsgui.engine.messages import Ended, Run
from fsgui.window.shell.tabs import RetrainingSuggestion
from fsgui.window.tabs.training.changes import ChangesView, changes_between
from fsgui.window.tabs.training.tab import TrainingTab
from fsosr.evaluation.method_score import MethodScore
from fsosr.results import Status
from fsosr.retraining.decision import Advice
from fsosr.session.operations.retraining import Retraining
from fsosr.session.operations.settings import Settings
from fsosr.session.snapshot import CODE, NO_CLASS

LEFT = Qt.MouseButton.LeftButton


def test_retraining_draws_curves_and_can_be_adopted_rolled_back_and_cancelled(
    qtbot, state, show, wait, drawn, tmp_path, monkeypatch
):
    state.send(Settings.use_method("prototype"))
    wait(lambda: state.snapshot.answering == "prototype")
    # Only negatives that pass for a class are mined, and more flowers surely do.
    for path in sorted(drawn.images.glob("*-flower.jpg"))[-12:]:
        shutil.copy(path, tmp_path)
    tab = show(TrainingTab)
    panel, details = tab.retraining, tab.details
    qtbot.mouseClick(tab.show_details, LEFT)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    qtbot.mouseClick(panel.with_folder, LEFT)
    wait(lambda: details.curves.series["loss"])
    assert panel.cancel.isVisible()
    wait(lambda: panel.result and state.saved and not state.link.tasks)
    assert details.curves.series["accuracy"]
    assert [bar.share for bar in details.scores.bars] == [panel.result.before, panel.result.after]
    assert [tile.pictured.image for tile in details.negatives.tiles] == panel.result.mined[:12]
    assert len(state.rows(panel.result.mined)) < len(panel.result.mined)
    assert state.snapshot.method == "prototype"

    qtbot.mouseClick(panel.adopt, LEFT)
    wait(lambda: "now in use" in panel.sentence.text())
    assert (state.snapshot.answering, panel.changes.isVisible()) == ("icor", True)
    qtbot.mouseClick(panel.roll_back, LEFT)
    wait(lambda: state.snapshot.method == "prototype")
    assert not panel.roll_back.isVisible()

    qtbot.mouseClick(panel.start, LEFT)
    qtbot.mouseClick(panel.cancel, LEFT)
    wait(panel.start.isVisible)
    assert panel.status.text() == "Cancelled. Nothing has changed."
    assert panel.result is None


def test_tuning_explains_too_few_scenes_and_can_be_used_anyway_and_rolled_back(qtbot, state, show, wait):
    tab, before = show(TrainingTab), state.snapshot
    panel = tab.retraining
    assert panel.sentence.text().startswith("Retraining is best left")
    assert not any(each.isVisible() for each in (tab.details, tab.comparison, panel.changes))
    qtbot.mouseClick(panel.start, LEFT)
    wait(panel.adopt.isVisible)
    assert "too few different scenes" in panel.sentence.text()
    assert not state.snapshot.retrained
    qtbot.mouseClick(tab.show_details, LEFT)
    assert tab.details.curves.series["loss"]
    assert tab.details.meaning.isVisible()
    assert "Report" in tab.details.meaning.text()

    qtbot.mouseClick(panel.adopt, LEFT)
    wait(panel.changes.isVisible)
    assert (state.snapshot.method, state.snapshot.behind) == ("auto", 0)
    assert panel.sentence.text().endswith("now in use.")
    changed = before.ids[before.label != state.snapshot.label]
    assert sorted(panel.changes.tiles.ids) == changed.tolist()
    qtbot.mouseClick(panel.roll_back, LEFT)
    wait(lambda: not state.snapshot.tuning)
    assert not panel.changes.isVisible()
    assert panel.sentence.text().endswith("The old model is in use.")


def test_the_changes_leave_out_what_the_user_labelled_meanwhile_and_open_in_review(qtbot, state, show):
    before, view = state.snapshot, show(ChangesView)
    first, second, answered = np.flatnonzero(before.has(Status.SUGGESTED))[:3]
    label, status = before.label.copy(), before.status.copy()
    label[[first, second, answered]] = NO_CLASS
    status[[first, second]], status[answered] = CODE[Status.UNKNOWN], CODE[Status.REJECTED]
    view.show_changes(changes_between(before, replace(before, label=label, status=status)))

    shown = {tile.pictured.image: (tile.pictured.former, tile.pictured.caption) for tile in view.tiles.tiles}
    assert shown == {
        before.ids[row]: (state.classes[before.label[row]].name, "unknown") for row in (first, second)
    }
    with qtbot.waitSignal(state.show_images) as listed:
        qtbot.mouseClick(view.review, LEFT)
    assert sorted(listed.args[1]) == sorted(shown)


def test_advice_that_comes_and_goes_brings_one_notice(state, show, monkeypatch):
    tabs, notices = show(lambda _: QTabWidget()), []
    for title in ("Review", "Training"):
        tabs.addTab(QWidget(), title)
    RetrainingSuggestion(state, tabs, 1)
    state.notice.connect(notices.append)

    def advise(worthwhile):
        monkeypatch.setattr(state, "snapshot", replace(state.snapshot, advice=Advice(worthwhile, "Retrain.")))
        state.changed.emit()
        return tabs.tabText(1)

    assert [advise(False), advise(True)] == ["Training", "Training •"]
    tabs.setCurrentIndex(1)
    tabs.setCurrentIndex(0)
    assert [advise(False), advise(True)] == ["Training", "Training"]
    assert notices == ["Retrain. See the Training tab."]
    tabs.deleteLater()


@pytest.mark.parametrize("beyond_chance", [False, True])
def test_only_a_method_that_really_leads_is_offered(qtbot, state, show, wait, monkeypatch, beyond_chance):
    """Fitting all the methods takes too long here, so the engine's answer is made up."""
    scores = [
        MethodScore("prototype", 0.9, 0.8, 0.85, 0.01, beyond_chance),
        MethodScore("auto", 0.8, np.nan, 0.7, 0.2),
    ]
    send = state.link.engine.send

    def answer_comparison(request):
        if isinstance(request, Run) and request.call.operation is Retraining.compare:
            state.link._received.emit(Ended(request.id, scores))
        else:
            send(request)

    monkeypatch.setattr(state.link.engine, "send", answer_comparison)
    tab = show(TrainingTab)
    panel = tab.comparison
    qtbot.mouseClick(tab.show_comparison, LEFT)
    qtbot.mouseClick(panel.start, LEFT)
    wait(panel.table.isVisible)
    cells = [panel.table.topLevelItem(1).text(column) for column in range(5)]
    assert cells == ["auto (in use)", "70.0%", "80.0%", "–", "0.2 s"]
    assert panel.use.isEnabled() == beyond_chance != panel.verdict.text().endswith("keep it.")
    panel.table.setCurrentItem(panel.table.topLevelItem(0))
    qtbot.mouseClick(panel.use, LEFT)
    wait(lambda: state.snapshot.method == "prototype")
    assert not panel.use.isEnabled()


def test_a_frozen_session_says_why_it_cannot_retrain(state, show, wait):
    panel = show(TrainingTab).retraining
    state.send(Settings.freeze())
    wait(lambda: not panel.start.isEnabled())
    assert "Unfreeze" in panel.status.text()
