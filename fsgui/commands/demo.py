"""`fsgui demo`"""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from fsgui.commands.terminal import has_display, progress_bars, tell
from fsgui.demo import SAMPLES, DemoFolders, kind_of


@click.command("demo")
@click.argument("sample", type=click.Choice(list(SAMPLES)), default="photos")
def command(sample: str) -> None:
    """Try the program on a synthetic sample that it draws itself.

    In photos, the default, one thing fills each picture. In camera-trap, small animals pass fixed cameras.
    """
    if has_display():
        from fsgui.window.app import run

        raise SystemExit(run(demo=sample))
    tell("There is no display, so the demo runs in the terminal. Its images are synthetic.")
    with TemporaryDirectory() as folder:
        _run_in_terminal(SAMPLES[sample](Path(folder)), Path(folder))


def _run_in_terminal(sample: DemoFolders, folder: Path) -> None:
    from fsosr import Session

    with Session.open(folder / "demo.fsgui", create=True) as session:
        with progress_bars() as on_progress:
            added = session.add_support(sample.support, on_progress)
            scanned = session.scan(sample.images, on_progress)
        snapshot = session.snapshot()
        tell(added, scanned, f"Ran {snapshot.runtime}.", snapshot.look.reason)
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
