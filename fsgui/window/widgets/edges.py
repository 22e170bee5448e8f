"""The graph network's edges from one image, as thumbnails and in words."""

from collections import Counter
from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from fsgui.window.state.state import State
from fsgui.window.widgets.basic import column, holding, label
from fsgui.window.widgets.marks import mark_of
from fsgui.window.widgets.tiles import Pictured, Tiles
from fsgui.window.wording import counted, percent
from fsosr.session.explaining.values import EdgeGroup, Ends, Reasons

_CUT_OFF = "cut off"
_LEVELS = {"counted": 0.5, "counted a little": 0.1, _CUT_OFF: 0.0}
"""The words for an edge whose mask is at least this."""
_COLUMNS, _GROUPS = 8, 4
_MOST_NAMED = 2


class EdgeLists(QWidget):
    """For each group of edges a sentence, and the images at their other ends, as faint as their masks."""

    def __init__(self, state: State, on_example: Callable[[int], object] | None = None) -> None:
        super().__init__()
        self._state, self._on_example = state, on_example
        self._examples: set[int] = set()
        self.sentences = [label(wrap=True) for _ in range(_GROUPS)]
        self.tiles = [Tiles(state, _COLUMNS, self._click if on_example else None) for _ in range(_GROUPS)]
        self.parts = [
            holding(column(*each, spacing=3)) for each in zip(self.sentences, self.tiles, strict=True)
        ]

    def show_reasons(self, reasons: Reasons) -> None:
        groups = [
            each
            for each in reasons.groups
            if each.ends is not Ends.EXAMPLES or each.class_id in self._state.classes
        ]
        self._examples = {
            image for each in groups if each.ends is Ends.EXAMPLES for image in each.ids.tolist()
        }
        for place, part in enumerate(self.parts):
            part.setVisible(place < len(groups))
        for group, sentence, tiles in zip(groups, self.sentences, self.tiles, strict=False):
            sentence.setText(in_words(self._state, group))
            edges = zip(group.ids.tolist(), group.masks.tolist(), group.cosines.tolist(), strict=True)
            tiles.show_images(
                [Pictured(image, note=reading(mask, cosine), strength=mask) for image, mask, cosine in edges]
            )

    def _click(self, image: int) -> None:
        if self._on_example and image in self._examples:
            self._on_example(image)


def reading(mask: float, cosine: float) -> str:
    return f"{_level(mask).capitalize()}: mask {percent(mask)}, similarity {cosine:.2f}"


def in_words(state: State, group: EdgeGroup) -> str:
    """As in "Of 5 examples of Lime, 3 counted and 2 were cut off." """
    levels = list(map(_level, group.masks.tolist()))
    what = counted(len(levels), group.ends.value)
    if group.ends is Ends.EXAMPLES:
        what += f" of {state.classes[group.class_id].name}"
    elif group.ends is Ends.NEIGHBOURS:
        names = Counter(mark_of(state, row).name for row in state.rows(group.ids).tolist())
        kinds = [f"{count} {name}" for name, count in names.most_common(_MOST_NAMED)]
        what += f" ({', '.join(kinds)}{' and others' * (len(names) > _MOST_NAMED)})"
    fates = {level: levels.count(level) for level in _LEVELS if level in levels}
    if len(fates) == 1:
        return f"{'All ' * (len(levels) > 1)}{what} {_verb(levels[0], len(levels))}."
    *others, last = (f"{count} {_verb(level, count)}" for level, count in fates.items())
    return f"Of {what}, {', '.join(others)} and {last}."


def _level(mask: float) -> str:
    return next(level for level, least in _LEVELS.items() if mask >= least)


def _verb(level: str, count: int) -> str:
    return f"{'was' if count == 1 else 'were'} {level}" if level == _CUT_OFF else level
