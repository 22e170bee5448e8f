"""`fsgui demo`"""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from fsgui.commands.terminal import has_display, progress_bars, tell


@click.command("demo")
def command() -> None:
    """Try the program on a synthetic sample that it draws itself."""
    if has_display():
        from fsgui.window.app import run

        raise SystemExit(run(demo=True))
    tell("There is no display, so the demo runs in the terminal. Its images are synthetic.")
    with TemporaryDirectory() as folder:
        _run_in_terminal(Path(folder))


def _run_in_terminal(folder: Path) -> None:
    from fsgui.demo import draw_sample, kind_of
    from fsosr import Session

    sample = draw_sample(folder)
    with Session.open(folder / "demo.fsgui", create=True) as session:
        with progress_bars() as on_progress:
            added = session.add_support(sample.support, on_progress)
            scanned = session.scan(sample.images, on_progress)
        tell(added, scanned, f"Ran {session.snapshot().runtime}.")
        known = session.classes.names()
        answers: dict[str, Counter[str]] = {}
        for result in session.results(sample.images):
            answers.setdefault(kind_of(result.path), Counter())[result.label or result.status] += 1
        click.echo(f"{'drawn as':<12}{'examples':<10}labelled as")
        for kind, counts in sorted(answers.items(), key=lambda item: item[0] not in known):
            labelled = ", ".join(f"{count} {label}" for label, count in counts.most_common())
            click.echo(f"{kind:<12}{'yes' if kind in known else 'none':<10}{labelled}")
        exported = session.export(folder / "labelled", "folders", include="all")
        tell(f"Exported to a temporary folder: {exported.counts}.")
