"""`fsgui export`"""

from pathlib import Path

import click

from fsgui.commands.options import PATH, device_option, session_argument
from fsgui.commands.terminal import progress_bars, tell
from fsosr.exchange.registry import FORMATS, INCLUDES, VALIDATION_SHARE
from fsosr.jobs import JOBS

_BY_JOB = " ".join(f"{job.title}: {', '.join(job.exports)}." for job in JOBS.values())


@click.command("export")
@session_argument
@click.argument("destination", metavar="DEST", type=PATH)
@click.option("--format", "format_", type=click.Choice(list(FORMATS)), required=True, help=_BY_JOB)
@click.option(
    "--include",
    type=click.Choice(INCLUDES),
    default="confirmed",
    show_default=True,
    help="Confirmed and accepted images, or suggestions too.",
)
@click.option("--class", "classes", multiple=True, metavar="NAME", help="Only this class; may be repeated.")
@click.option(
    "--skip-class", "skip_classes", multiple=True, metavar="NAME", help="Not this class; may be repeated."
)
@click.option("--unique", is_flag=True, help="Keep one image of each set of duplicates.")
@click.option(
    "--validation",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=VALIDATION_SHARE,
    show_default=True,
    help="The share of each class to set aside, in a format that splits.",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="The seed of the split.")
@device_option
def command(
    session_path: Path,
    destination: Path,
    format_: str,
    include: str,
    classes: tuple[str, ...],
    skip_classes: tuple[str, ...],
    unique: bool,
    validation: float,
    seed: int,
    device: str,
) -> None:
    """Write SESSION's labelled images to DEST. It works beside an open window."""
    from fsosr import Session
    from fsosr.exchange.export.manifest import NOT_REVIEWED

    with Session.open(session_path, read_only=True, device=device) as session, progress_bars() as on_progress:
        report = session.export(
            destination,
            format_,
            include,
            validation,
            seed,
            on_progress,
            classes=classes,
            skip_classes=skip_classes,
            unique=unique,
        )
    tell(report)
    if include != "all" and report.left_out.keys() & {"suggested", NOT_REVIEWED}:
        tell("`--include all` exports the suggestions too.")
