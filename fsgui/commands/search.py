"""`fsgui search`"""

import os
from pathlib import Path

import click

from fsgui.commands.options import device_option, session_argument
from fsgui.commands.terminal import progress_bars


@click.command("search")
@session_argument
@click.argument("text")
@click.option("--count", type=click.IntRange(1), default=20, show_default=True, help="How many to print.")
@device_option
def command(session_path: Path, text: str, count: int, device: str) -> None:
    """Print the paths of SESSION's images that fit TEXT, best first.

    TEXT is a part of a file name or, after a scan with --backbone thorough, a phrase such as "a wet dog".
    """
    from fsosr import Session

    with Session.open(session_path, read_only=True, device=device) as session, progress_bars() as on_progress:
        paths = session.search(text, count, on_progress)
    for path in paths:
        click.echo(os.fsencode(path))
