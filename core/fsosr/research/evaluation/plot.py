"""An evaluation's rows as a picture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fsosr.research.evaluation.contest import Row
from fsosr.research.evaluation.report import COLUMNS

_PLOTTED = ("accuracy", "base_accuracy", "novel_accuracy", "auroc", "open_accuracy", "f1")


def save_plot(rows: Sequence[Row], path: Path) -> None:
    """One panel per measure, with 95% intervals, against openness if all settings differ in it."""
    settings = {row.setting: row.openness for row in rows}
    by_openness = len(set(settings.values())) == len(settings) > 1
    places = settings if by_openness else {title: float(index) for index, title in enumerate(settings)}
    names = [name for name in _PLOTTED if any(name in row.measures for row in rows)]
    figure = Figure(figsize=(3.6 * len(names) + 2, 4), layout="constrained")
    for name, axes in zip(names, figure.subplots(1, len(names), sharex=True, squeeze=False)[0], strict=True):
        _draw(axes, rows, name, places, joined=by_openness)
        if by_openness:
            axes.set_xlabel("openness")
        else:
            axes.set_xticks(
                list(places.values()), [title.replace(", ", "\n") for title in places], fontsize=7
            )
            axes.set_xlim(-0.5, len(places) - 0.5)
    methods = dict.fromkeys(row.method for row in rows)
    # A dollar sign in a checkpoint's name would start a formula.
    labels = [method.replace("$", r"\$") for method in methods]
    figure.legend(
        [container[0] for container in figure.axes[0].containers], labels, loc="outside right center"
    )
    figure.savefig(path, dpi=150)


def _draw(axes: Axes, rows: Sequence[Row], name: str, places: dict[str, float], joined: bool) -> None:
    methods = list(dict.fromkeys(row.method for row in rows))
    for index, method in enumerate(methods):
        own = [row for row in rows if row.method == method and name in row.measures]
        own.sort(key=lambda row: places[row.setting])
        aside = 0 if joined else 0.6 * ((index + 0.5) / len(methods) - 0.5)
        means, margins = 100 * np.reshape([row.measures[name] for row in own], (-1, 2)).T
        axes.errorbar(
            [places[row.setting] + aside for row in own], means, margins, fmt="o-" if joined else "o"
        )
    axes.set_title(f"{COLUMNS[name].title}, %")
    axes.grid(axis="y", alpha=0.3)
