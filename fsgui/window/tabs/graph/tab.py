"""The Graph tab: the mask graph of the selected images and their nearest classes' examples."""

import numpy as np
from PySide6.QtWidgets import QStackedLayout

from fsgui.window.state.query import evenly
from fsgui.window.state.state import State
from fsgui.window.tabs.graph.mask_graph import GraphView
from fsgui.window.widgets.basic import STRETCH, ElidedLabel, column, row
from fsgui.window.widgets.live import LivePanel, Placeholder, Question, examples_version
from fsgui.window.widgets.plot_saving import save_button
from fsgui.window.wording import counted
from fsosr.results import Status
from fsosr.session.explaining.values import MAX_QUERIES, Graph
from fsosr.session.operations.explanations import Explanations
from fsosr.session.snapshot import NO_CLASS, Snapshot

_SAMPLE_CLASSES, _SAMPLE_EACH = 4, 3


class GraphTab(LivePanel):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._graph: Graph | None = None
        self._sample: list[int] = []
        self._sampled_for: set[int] = set()
        self._question = Question(self, self._take, "Drawing the graph")
        self.view = GraphView(state)
        self.setFocusProxy(self.view)
        self.placeholder = Placeholder(self._retry)
        self._question.advanced.connect(lambda: self.placeholder.follow(self._question, "graph"))
        self._pages = QStackedLayout()
        for page in (self.placeholder, self.view):
            self._pages.addWidget(page)
        self.caption = ElidedLabel("muted")
        self._save = save_button(state, self.view, "graph")
        self.setLayout(
            column(row(self.caption, STRETCH, self._save, margin=(12, 8, 12, 4)), self._pages, spacing=0)
        )

    def refresh(self) -> None:
        snapshot, queries = self.state.snapshot, self._queries()
        if queries:
            self._question.ask(Explanations.graph(queries), version=examples_version(snapshot))
        stopped = self._question.error or self._question.cancelled
        graph = self._graph if queries and not stopped else None
        if graph and len(self.state.rows(graph.ids)) < len(graph.ids):
            graph = None
        self._pages.setCurrentWidget(self.view if graph else self.placeholder)
        self._save.setVisible(graph is not None)
        self.caption.setText(self._caption(graph) if graph else "")
        if graph:
            self.view.show_graph(graph)
        elif queries:
            self.placeholder.follow(self._question, "graph")
        elif len(self.state.selection) or not snapshot.classes:
            self.placeholder.say(
                "Nothing to link yet",
                "Add a class with examples and select some readable images to see their links.",
            )
        else:
            self.placeholder.say(
                "Select some images", "Choose them in Review or on the Map to see their links."
            )

    def _queries(self) -> list[int]:
        snapshot = self.state.snapshot
        if len(self.state.selection):
            rows = self.state.rows(self.state.selection.ids)
            queries: list[int] = evenly(
                snapshot.ids[rows[snapshot.best[rows] != NO_CLASS]], MAX_QUERIES
            ).tolist()
            return queries
        usable = np.count_nonzero(snapshot.best[self.state.rows(self._sample)] != NO_CLASS)
        if not self._sample or usable < len(self._sample) or self._sampled_for != self.state.classes.keys():
            self._sample, self._sampled_for = _sample(snapshot), set(self.state.classes)
        return self._sample

    def _caption(self, graph: Graph) -> str:
        shown, selected = len(graph.ids) - graph.examples, len(self.state.selection)
        if self._question.task:
            return f"{self._question.task.progress.stage}…"
        if not selected:
            return "A sample of the largest classes. Select images in Review or on the Map to see theirs."
        which = counted(selected, "selected image")
        return (
            f"{f'{shown} of the {which}' if shown < selected else which}, with the nearest classes' examples"
        )

    def _take(self, graph: Graph) -> None:
        self._graph = graph

    def _retry(self) -> None:
        self._question.forget()
        self.refresh()


def _sample(snapshot: Snapshot) -> list[int]:
    """A few suggested images of the largest classes, so that the tab has a picture before any is selected."""
    suggested = snapshot.has(Status.SUGGESTED)
    largest = np.argsort(-np.bincount(snapshot.label[suggested]), kind="stable")[:_SAMPLE_CLASSES]
    members = (snapshot.ids[suggested & (snapshot.label == class_id)] for class_id in largest)
    return [
        image
        for ids in members
        for image in np.random.default_rng(0).permutation(ids)[:_SAMPLE_EACH].tolist()
    ]
