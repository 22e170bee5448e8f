"""Arguments and options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)
"""Click does not check these paths, because it would report a missing file as a mistake in usage."""

session_argument = click.argument("session_path", metavar="SESSION", type=PATH)
people_option = click.option("--people", is_flag=True, help="Pass on the pictures that may show people too.")
device_option = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda", "mps"]),
    default="auto",
    show_default=True,
    help="Where the backbone runs.",
)
