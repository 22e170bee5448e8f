"""The `fsgui` command: finds the subcommand, and turns a user's mistake into one sentence."""

import atexit
import gc
import io
import multiprocessing
import pkgutil
import sys
from pathlib import Path

import click

from fsosr.errors import UserError

_COMMANDS = {
    "open": "open_window",
    "demo": "demo",
    "scan": "scan",
    "search": "search",
    "report": "report",
    "export": "export",
    "import": "import_labels",
    "share": "share",
    "relink": "relink",
    "stations": "stations",
    "add-card": "add_card",
    "adapt": "adapt",
    "train": "train",
    "evaluate": "evaluate",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = pkgutil.resolve_name(f"fsgui.commands.{_COMMANDS[cmd_name]}:command")
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = Path(args[0]) if args and args[0] not in _COMMANDS else None
        names_session = first is not None and (first.suffix == ".fsgui" or first.is_file())
        return super().parse_args(ctx, ["open", *args] if names_session or not args else args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fsgui")
def cli() -> None:
    """Label a folder of images from a few examples per class, and flag what fits no class.

    With no command, or with just a session file, it opens the window.
    """


def main() -> None:
    multiprocessing.freeze_support()
    # Modules and a session's rows live to the end, so the collector need not walk them often, nor at exit.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    # Into a file or a pipe, Windows would write its code page, which lacks most letters and signs.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
    cli(prog_name="fsgui")


if __name__ == "__main__":
    main()
