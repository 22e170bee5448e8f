"""`fsgui import`"""

from pathlib import Path

import click

from fsgui.commands.options import PATH, session_argument
from fsgui.commands.terminal import progress_bars, tell
from fsosr.errors import UserError


@click.command("import")
@session_argument
@click.argument("source", metavar="FILE", type=PATH)
@click.option("--path-column", metavar="NAME", help="The column that names the images.")
@click.option("--label-column", metavar="NAME", help="The column with the labels.")
@click.option("--folder-column", metavar="NAME", help='The column with their folders, or "" for none.')
@click.option(
    "--overwrite", is_flag=True, help="Take FILE's label where it contradicts one that you confirmed."
)
@click.option("--dry-run", is_flag=True, help="Print what would happen, and change nothing.")
def command(
    session_path: Path,
    source: Path,
    path_column: str | None,
    label_column: str | None,
    folder_column: str | None,
    overwrite: bool,
    dry_run: bool,
) -> None:
    """Take labels from FILE, as one undoable step.

    FILE is a table, a workbook, an export, another session, or a scanned folder with XMP keywords.
    """
    from fsosr import Session
    from fsosr.session.operations.importing import Importing

    with Session.open(session_path, read_only=dry_run) as session, progress_bars() as on_progress:
        plan = session.run(
            Importing.plan(source, path_column, label_column, folder_column, overwrite), on_progress
        )
        if plan.question:
            raise UserError(f"{plan.question} Give it as --{'label' if plan.layout.path else 'path'}-column.")
        if not dry_run:
            session.run(Importing.apply(plan), on_progress)
    tell(*plan.problems, *plan.disagreements.values(), *plan.explanation)
    tell(f"This would import {plan.counts}." if dry_run else plan)
    if plan.disagreements:
        tell("`--overwrite` takes their labels instead, and the window lets you choose one by one.")
    if not plan.is_usable:
        raise UserError(f"No row of {source.name} could be used.")
