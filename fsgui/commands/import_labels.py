"""`fsgui import`"""

from pathlib import Path

import click

from fsgui.commands.options import PATH, session_argument
from fsgui.commands.terminal import tell


@click.command("import")
@session_argument
@click.argument("table", type=PATH)
def command(session_path: Path, table: Path) -> None:
    """Take labels from a CSV or JSON Lines TABLE, as one undoable step."""
    from fsosr import Session

    with Session.open(session_path) as session:
        report = session.import_labels(table)
    tell(*report.problems, report)
