"""`fsgui [SESSION]`"""

from pathlib import Path

import click

from fsgui.commands.options import PATH
from fsgui.commands.terminal import has_display
from fsosr.errors import UserError


@click.command("open")
@click.argument("session", type=PATH, required=False)
def command(session: Path | None) -> None:
    """Open the window, on SESSION if one is given."""
    if not has_display():
        raise UserError("There is no display for the window; `fsgui scan` works in a terminal.")
    from fsgui.window.app import run

    raise SystemExit(run(session))
