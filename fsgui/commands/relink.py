"""`fsgui relink`"""

from pathlib import Path

import click

from fsgui.commands.options import PATH, session_argument
from fsgui.commands.terminal import progress_bars, tell


@click.command("relink")
@session_argument
@click.argument("folder", type=PATH)
def command(session_path: Path, folder: Path) -> None:
    """Find SESSION's missing images in the FOLDER that they have moved to."""
    from fsosr import Session

    with Session.open(session_path) as session, progress_bars() as on_progress:
        report = session.relink(folder, on_progress)
    tell(report)
