"""Progress in the terminal, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from fsosr.progress import OnProgress, Progress


@contextmanager
def progress_bars() -> Iterator[OnProgress]:
    """A progress callback that draws one bar per stage."""
    import sys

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
