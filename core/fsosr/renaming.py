"""Renaming on Windows, where antivirus software and indexers hold a new file for some seconds."""

import time
from pathlib import Path

_PAUSES = (0.05, 0.15, 0.3, 0.5, 1, 1, 2, 2, 3)


def rename_patiently(source: Path, target: Path) -> None:
    """As `Path.replace`, but a `PermissionError` is raised only once it has lasted ten seconds."""
    for pause in _PAUSES:
        try:
            source.replace(target)
        except PermissionError:
            time.sleep(pause)
        else:
            return
    source.replace(target)
