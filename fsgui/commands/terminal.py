"""Progress and messages in the terminal, on standard error."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from fsosr.progress import OnProgress, Progress


@contextmanager
def progress_bars() -> Iterator[OnProgress]:
    """A progress callback that draws one bar per stage."""
    from tqdm import tqdm

    bar: tqdm | None = None
    # A log file should not get ten lines a second.
    interval = 0.1 if sys.stderr.isatty() else 5

    def show(progress: Progress) -> None:
        nonlocal bar
        if bar is None or bar.desc != progress.stage:
            if bar is not None:
                bar.close()
            bar = tqdm(desc=progress.stage, unit="", mininterval=interval, delay=0.2)
        bar.total = progress.total or None
        bar.set_postfix(progress.metrics, refresh=False)
        bar.update(progress.done - bar.n)

    try:
        yield show
    finally:
        if bar is not None:
            bar.close()


def tell(*lines: object) -> None:
    """Write to standard error, which leaves standard output to the results."""
    for line in lines:
        click.echo(str(line).encode(errors="backslashreplace").decode(), err=True)


def has_display() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform in ("win32", "darwin") or any(os.environ.get(name) for name in names)
