"""What the window remembers between runs. A session's own state is in its file."""

import json
from pathlib import Path

from PySide6.QtCore import QSettings

from fsgui.window.state.query import SELF_ORDERED, Query, Sort, ViewName

MAX_RECENT = 8


def preferences() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "fsgui", "fsgui")


def preferred_device() -> str:
    """Where backbones run on this computer: `auto` or `cpu`."""
    return "cpu" if preferences().value("device") == "cpu" else "auto"


def recent_sessions() -> list[Path]:
    paths = preferences().value("recent", [], list)
    assert isinstance(paths, list)
    return [Path(path) for path in paths]


def remember_session(path: Path) -> None:
    paths = [path, *(other for other in recent_sessions() if other != path)]
    preferences().setValue("recent", [str(each) for each in paths[:MAX_RECENT]])


def remember_query(session: Path, query: Query) -> None:
    """Keep the view of the last session used. Filters are not kept: a forgotten one would hide images."""
    if query.view not in SELF_ORDERED and query.sort is not Sort.SIMILAR:
        preferences().setValue("view", json.dumps([str(session), query.view, query.sort, query.class_id]))


def last_query(session: Path) -> Query | None:
    match json.loads(str(preferences().value("view", "[]"))):
        case [path, view, sort, class_id] if (
            Path(path) == session and view in list(ViewName) and sort in list(Sort)
        ):
            return Query(ViewName(view), Sort(sort), class_id)
    return None
