"""An evaluation's rows as a table or JSON."""

import json
import math
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from fsosr.evaluation.metrics import Estimate
from fsosr.research.evaluation.contest import Row


class Column(NamedTuple):
    """`form` formats a count, a ratio or a time. Without it the measure is a share, shown in percent."""

    title: str
    form: str = ""


COLUMNS = {
    "accuracy": Column("accuracy"),
    "base_accuracy": Column("base"),
    "novel_accuracy": Column("novel"),
    "auroc": Column("AUROC"),
    "open_accuracy": Column("open accuracy"),
    "best_open_accuracy": Column("at best threshold"),
    "unknown_recall": Column("novel flagged"),
    "known_flagged": Column("known flagged"),
    "sure_known": Column("known at 0.9 or more"),
    "honesty": Column("their errors / claimed", ".2f"),
    "f1": Column("F1"),
    "parameters": Column("parameters", ",.0f"),
    "fit_seconds": Column("fit, s", ".2f"),
    "ms_per_image": Column("ms per image", ".3f"),
    "backbone_ms_per_image": Column("+ backbone", ".1f"),
}


def as_table(rows: Sequence[Row]) -> str:
    """One Markdown table per setting, with shares in percent and their 95% intervals."""
    return "\n\n".join(_table(list(group)) for _, group in groupby(rows, key=lambda row: row.setting))


def as_json(rows: Sequence[Row]) -> str:
    """A list of rows. A measure has its `mean` and its 95% `margin`, which is null after a single task."""
    return json.dumps(
        [
            row._asdict() | {"measures": {name: _as_object(value) for name, value in row.measures.items()}}
            for row in rows
        ],
        indent=2,
    )


def _as_object(value: Estimate) -> dict[str, float | None]:
    return {"mean": value.mean, "margin": None if math.isnan(value.margin) else value.margin}


def _table(rows: list[Row]) -> str:
    columns = {name: column for name, column in COLUMNS.items() if any(name in row.measures for row in rows)}
    lines = [["method", *(column.title for column in columns.values())]]
    lines += [
        [row.method, *(_cell(row.measures.get(name), columns[name]) for name in columns)] for row in rows
    ]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    table = [f"| {' | '.join(map(str.ljust, cells, widths))} |" for cells in lines]
    return "\n".join(
        [f"{rows[0].setting}; openness {rows[0].openness:.0%}; tasks: {rows[0].tasks}", "", *table]
    )


def _cell(value: Estimate | None, column: Column) -> str:
    if value is None:
        return "–"
    if column.form:
        return format(value.mean, column.form)
    margin = "" if math.isnan(value.margin) else f" ± {100 * value.margin:.1f}"
    return f"{100 * value.mean:.1f}{margin}"
