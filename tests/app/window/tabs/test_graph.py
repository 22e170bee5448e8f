import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt

from fsgui.window.tabs.graph.tab import GraphTab
from fsgui.window.widgets.edges import in_words
from fsosr.session.explaining.values import EdgeGroup, Ends
from fsosr.session.operations.labelling import Labelling
from fsosr.session.operations.library import Library
from fsosr.session.operations.settings import Settings

LEFT = Qt.MouseButton.LeftButton


def test_the_mask_graph_is_drawn_as_in_its_paper_red_high_blue_low(qtbot, state, show, wait, photos):
    state.send(Settings.use_method("mask-graph"))
    wait(lambda: state.snapshot.answering == "mask-graph")
    selected = np.concatenate([photos("fish")[:2], photos("fir")[:2]])
    state.selection.set(selected)
    tab = show(GraphTab)
    wait(tab.view.isVisible)
    view, graph, places = tab.view, tab.view.graph, tab.view.places()
    assert set(graph.ids[graph.examples :]) == set(selected)
    assert np.array_equal(view.matrices[view.enlarged].values, graph.edges[2])

    def centre(row, column):
        return (places.large.topLeft() + QPointF(column + 0.5, row + 0.5) * places.cell).toPoint()

    picture, edges = view.grab().toImage(), graph.edges[2, 9, :9]
    high, low = (picture.pixelColor(centre(9, column)) for column in (edges.argmax(), edges.argmin()))
    assert high.red() > high.blue()
    assert low.blue() > low.red()

    qtbot.mouseMove(view.viewport(), centre(9, 2))
    assert view.peek.images == graph.ids[[9, 2]].tolist()
    assert view.peek.lines == [f"Edges 3: {edges[2]:.3g}"]
    qtbot.keyClick(view, Qt.Key.Key_Left)
    assert np.array_equal(view.matrices[view.enlarged].values, graph.masks[2])

    qtbot.mouseClick(view.viewport(), LEFT, pos=places.small[-1].center().toPoint())
    truth = view.matrices[view.enlarged].values
    assert np.array_equal(truth[:9, :9], graph.classes[:9, None] == graph.classes[:9])
    assert np.isnan(truth[9:]).all()
    state.send(Labelling.confirm(selected, ["fish", "fish", "fir", "fir"]))
    wait(lambda: not np.isnan(view.matrices[-1].values).any())


def test_the_networks_masks_are_drawn_and_put_into_words(qtbot, state, show, wait, photos):
    fish, snail = photos("fish")[0], photos("snail")[0]
    state.selection.set([fish, snail])
    tab = show(GraphTab)
    wait(tab.matrix.isVisible)
    matrix, picture = tab.matrix, tab.matrix.grab().toImage()
    cells = [cell for cell in matrix.places().cells if not cell.is_neighbour]
    weakest, strongest = (choose(cells, key=lambda cell: cell.mask) for choose in (min, max))
    high, low = (
        picture.pixelColor(cell.box.topLeft().toPoint() + QPoint(4, 4)) for cell in (strongest, weakest)
    )
    assert high.lightness() < low.lightness()
    assert "3 examples of fish" in tab.lists.sentences[0].text()

    qtbot.mouseMove(matrix, strongest.box.center().toPoint())
    assert matrix.peek.images == [matrix.reasons[strongest.row].image, strongest.end]
    qtbot.keyClick(matrix, Qt.Key.Key_Down)
    assert set(tab.lists.tiles[len(matrix.reasons[1].groups) - 1].ids[:3]) <= set(photos("snail"))

    state.send(Settings.use_method("prototype"))
    wait(lambda: tab.placeholder.isVisible() and "has no graph" in tab.placeholder.heading.text())


@pytest.mark.parametrize(
    ("masks", "words"),
    [
        ([0.9, 0.6], "All 2 examples of fir counted."),
        ([0.01], "1 example of fir was cut off."),
        ([0.9, 0.3, 0.05, 0], "Of 4 examples of fir, 1 counted, 1 counted a little and 2 were cut off."),
    ],
)
def test_masks_in_words(state, masks, words):
    ids = np.arange(len(masks))
    assert (
        in_words(state, EdgeGroup(Ends.EXAMPLES, state.snapshot.classes[0].id, ids, ids, np.array(masks)))
        == words
    )


def test_the_graph_shows_a_sample_until_images_are_selected(state, show, wait):
    tab = show(GraphTab)
    wait(tab.matrix.isVisible)
    assert "sample" in tab.caption.text()
    state.selection.set(state.snapshot.ids)
    wait(lambda: tab.caption.text().startswith("8 of the 41 selected"))


def test_the_sample_goes_on_when_one_of_its_files_is_deleted(state, show, wait, shared_job, tmp_path):
    tab = show(GraphTab)
    wait(tab.matrix.isVisible)
    gone = tab.matrix.reasons[-1].image
    moved = shutil.move(state.image_path(state.row(gone)), tmp_path)
    state.send(Library.scan(shared_job.photos))
    wait(lambda: tab.matrix.isVisible() and gone not in [each.image for each in tab.matrix.reasons])
    shutil.move(moved, shared_job.photos)
    state.send(Library.scan(shared_job.photos))
    wait(lambda: state.saved)
