"""A short-lived folder among the user's files."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Raises `OSError` if the parent cannot be written to.

    On Windows, `tempfile` would take a denied folder for a name in use, and try two billion others. A file
    moved out of one of its folders would also stay closed to the user's colleagues.
    """
    folder = parent / f".fsgui-{token_hex(4)}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
