"""How many files the latest scan of each folder passed over, kept so that they are not forgotten."""

from collections.abc import Iterable

from fsosr.session.snapshot import FolderInfo
from fsosr.session.storage.decisions import Decisions

_SETTING = "left_out"


def note_left_out(decisions: Decisions, folder: FolderInfo, count: int) -> None:
    counts = decisions.setting(_SETTING, {})
    if counts.get(str(folder.id), 0) != count:
        decisions.remember(_SETTING, counts | {str(folder.id): count})


def count_left_out(decisions: Decisions, folders: Iterable[FolderInfo]) -> int:
    counts = decisions.setting(_SETTING, {})
    return sum(counts.get(str(folder.id), 0) for folder in folders)
