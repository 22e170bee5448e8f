"""The Graph tab: the edges by which the session's method decided on the selected images."""

import numpy as np
from PySide6.QtWidgets import QGridLayout, QStackedLayout, QWidget

from fsgui.window.state.query import evenly
from fsgui.window.state.state import State
from fsgui.window.tabs.graph.edge_matrix import EdgeMatrix
from fsgui.window.tabs.graph.mask_graph import GraphView
from fsgui.window.widgets.basic import STRETCH, ElidedLabel, column, holding, row
from fsgui.window.widgets.edges import EdgeLists
from fsgui.window.widgets.live import LivePanel, Placeholder, Question, examples_version
from fsgui.window.widgets.marks import mark_of
from fsgui.window.widgets.plot_saving import save_button
from fsgui.window.wording import counted
from fsosr.results import Status
from fsosr.session.explaining.values import MAX_QUERIES, Graph, Reasons
from fsosr.session.operations.explanations import Explanations
from fsosr.session.snapshot import NO_CLASS, Snapshot

_SAMPLE_CLASSES, _SAMPLE_EACH = 4, 2
_MOST_ROWS = 8
_PAPERS_METHOD = "mask-graph"


class GraphTab(LivePanel):
    """The graph network's edge masks or, if that is the method, the mask graph as its paper draws it."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._graph: Graph | None = None
        self._reasons: list[Reasons] | None = None
        self._sample: list[int] = []
        self._sampled_for: set[int] = set()
        self._ask_graph = Question(self, self._take_graph, "Drawing the graph")
        self._ask_reasons = Question(self, self._take_reasons)

        self.view, self.matrix, self.lists = GraphView(state), EdgeMatrix(state), EdgeLists(state)
        self.verdict = ElidedLabel("strong")
        self.matrix.row_chosen.connect(self._explain_row)
        groups = QGridLayout(self.lists)
        groups.setContentsMargins(0, 0, 0, 0)
        groups.setHorizontalSpacing(20)
        for place, part in enumerate(self.lists.parts):
            groups.addWidget(part, *divmod(place, 2))
            groups.setColumnStretch(place % 2, 1)
        network = column(self.matrix, column(self.verdict, self.lists, margin=(12, 0, 12, 10)))
        network.setStretch(0, 1)
        self._network = holding(network)

        self.placeholder = Placeholder(self._retry)
        self._ask_graph.advanced.connect(lambda: self.placeholder.follow(self._ask_graph, "graph"))
        self._pages = QStackedLayout()
        for page in (self.placeholder, self.view, self._network):
            self._pages.addWidget(page)
        self.caption = ElidedLabel("muted")
        self._saves = {page: save_button(state, page, "graph") for page in (self.view, self._network)}
        heading = row(self.caption, STRETCH, *self._saves.values(), margin=(12, 8, 12, 4))
        self.setLayout(column(heading, self._pages, spacing=0))

    def refresh(self) -> None:
        snapshot = self.state.snapshot
        is_papers = snapshot.answering == _PAPERS_METHOD
        self.setFocusProxy(self.view if is_papers else self.matrix)
        if queries := self._queries(MAX_QUERIES if is_papers else _MOST_ROWS):
            page = self._show_graph(queries) if is_papers else self._show_reasons(queries)
        else:
            page = self.placeholder
            if len(self.state.selection) or not snapshot.classes:
                advice = "Add a class with examples and select some readable images to see their edges."
                self.placeholder.say("Nothing to link yet", advice)
            else:
                self.placeholder.say("Select some images", "Choose them in Review or on the Map.")
        self._pages.setCurrentWidget(page)
        self.caption.setText("" if page is self.placeholder else self._caption(len(queries)))
        for plot, save in self._saves.items():
            save.setVisible(plot is page)

    def _show_graph(self, queries: list[int]) -> QWidget:
        question, graph = self._ask_graph, self._graph
        question.ask(Explanations.graph(queries), version=examples_version(self.state.snapshot))
        if (
            graph
            and not (question.error or question.cancelled)
            and len(self.state.rows(graph.ids)) == len(graph.ids)
        ):
            self.view.show_graph(graph)
            return self.view
        self.placeholder.follow(question, "graph")
        return self.placeholder

    def _show_reasons(self, queries: list[int]) -> QWidget:
        question, snapshot = self._ask_reasons, self.state.snapshot
        question.ask(Explanations.reasons(queries), version=snapshot.revision)
        if self._reasons and not question.error:
            self.matrix.show_reasons(self._reasons)
            self._explain_row()
            return self._network
        if self._reasons is None or question.task or question.error:
            self.placeholder.follow(question, "graph")
        else:
            advice = (
                f"The methods auto and {_PAPERS_METHOD} have one. Choose under Edit ▸ Method and backbone."
            )
            self.placeholder.say(f"This recogniser ({snapshot.answering}) has no graph to show", advice)
        return self.placeholder

    def _explain_row(self) -> None:
        reasons = self.matrix.reasons[self.matrix.row]
        self.lists.show_reasons(reasons)
        if (at := self.state.row(reasons.image)) is not None:
            mark = mark_of(self.state, at)
            self.verdict.setText(f"The outlined image: {mark.name}. {mark.detail}.")

    def _queries(self, most: int) -> list[int]:
        snapshot = self.state.snapshot
        if len(self.state.selection):
            rows = self.state.rows(self.state.selection.ids)
            queries: list[int] = evenly(snapshot.ids[rows[snapshot.best[rows] != NO_CLASS]], most).tolist()
            return queries
        usable = np.count_nonzero(snapshot.best[self.state.rows(self._sample)] != NO_CLASS)
        if not self._sample or usable < len(self._sample) or self._sampled_for != self.state.classes.keys():
            self._sample, self._sampled_for = _sample(snapshot), set(self.state.classes)
        return self._sample

    def _caption(self, shown: int) -> str:
        if self._ask_graph.task:
            return f"{self._ask_graph.task.progress.stage}…"
        if not (selected := len(self.state.selection)):
            return "A sample of the folder. Select images in Review or on the Map to see their edges."
        which = counted(selected, "selected image")
        return (
            f"{f'{shown} of the {which}' if shown < selected else which}, with the nearest classes' examples"
        )

    def _take_graph(self, graph: Graph) -> None:
        self._graph = graph

    def _take_reasons(self, reasons: list[Reasons]) -> None:
        self._reasons = reasons

    def _retry(self) -> None:
        self._ask_graph.forget()
        self._ask_reasons.forget()
        self.refresh()


def _sample(snapshot: Snapshot) -> list[int]:
    """Some suggestions of the largest classes and some unknowns, to show before any image is selected."""
    suggested, unknown = (
        snapshot.has(Status.SUGGESTED),
        snapshot.has(Status.UNKNOWN) & (snapshot.best != NO_CLASS),
    )
    largest = np.argsort(-np.bincount(snapshot.label[suggested]), kind="stable")[: _SAMPLE_CLASSES - 1]
    kinds = [*(suggested & (snapshot.label == class_id) for class_id in largest), unknown]
    random = np.random.default_rng(0)
    return [
        image for rows in kinds for image in random.permutation(snapshot.ids[rows])[:_SAMPLE_EACH].tolist()
    ]
