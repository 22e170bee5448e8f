"""`fsgui export`"""

from pathlib import Path

import click

from fsgui.commands.options import PATH, device_option, people_option, session_argument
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
@click.option(
    "--independence",
    type=click.FloatRange(0),
    default=0,
    metavar="MINUTES",
    help="For events and survey: join a station's events of one species this soon after a record.",
)
@click.option(
    "--about",
    type=PATH,
    metavar="FILE",
    help="For camtrap-dp: JSON with the project, contributors and species. The session remembers it.",
)
@people_option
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
    independence: float,
    about: Path | None,
    people: bool,
    device: str,
) -> None:
    """Write SESSION's labelled images to DEST. It works beside an open window, unless --about is given."""
    from fsosr import Session
    from fsosr.exchange.export.manifest import NOT_REVIEWED

    # Only a writer can remember the description.
    session = Session.open(session_path, read_only=about is None, device=device)
    with session, progress_bars() as on_progress:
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
            independence=independence,
            about=about,
            people=people,
        )
    tell(report)
    if include != "all" and report.left_out.keys() & {"suggested", NOT_REVIEWED}:
        tell("`--include all` exports the suggestions too.")
