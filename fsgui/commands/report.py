"""`fsgui report`"""

from pathlib import Path

import click

from fsgui.commands.options import PATH, device_option, session_argument
from fsgui.commands.terminal import progress_bars


@click.command("report")
@session_argument
@click.option(
    "--test",
    type=PATH,
    metavar="DIR",
    help="Test images, one subfolder per class. They are never learnt from.  [default: your answers]",
)
@click.option("--out", type=PATH, metavar="FILE.html|FILE.json", help="Also save the whole report.")
@device_option
def command(session_path: Path, test: Path | None, out: Path | None, device: str) -> None:
    """Say how good SESSION's recogniser is. It works beside an open window."""
    from fsosr import Session

    with Session.open(session_path, read_only=True, device=device) as session, progress_bars() as on_progress:
        report = session.report(test, out, on_progress)
    click.echo(report)
