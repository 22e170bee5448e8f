"""`fsgui share`"""

from pathlib import Path

import click

from fsgui.commands.options import PATH, device_option, people_option, session_argument
from fsgui.commands.terminal import progress_bars, tell
from fsosr.results import Status


@click.command("share")
@session_argument
@click.argument("destination", metavar="DEST", type=PATH)
@click.argument("places", metavar="[IMAGE|FOLDER]...", type=PATH, nargs=-1)
@click.option("--class", "classes", metavar="NAME", multiple=True, help="Only the images of this class.")
@click.option(
    "--status",
    "statuses",
    type=click.Choice([status.value for status in Status if status is not Status.UNREADABLE]),
    multiple=True,
    help="Only the images with this status.",
)
@people_option
@device_option
def command(
    session_path: Path,
    destination: Path,
    places: tuple[Path, ...],
    classes: tuple[str, ...],
    statuses: tuple[str, ...],
    people: bool,
    device: str,
) -> None:
    """Write some of SESSION's images, with a small session of their own, to the new folder DEST.

    A colleague labels them there, and `fsgui import` takes their session back.
    """
    from fsosr import Session

    within = {place.resolve() for place in places}
    with Session.open(session_path, read_only=True, device=device) as session, progress_bars() as on_progress:
        # An image's own row names only the commonest class of its objects.
        images = [
            result.path
            for result in [*session.results(on_progress=on_progress), *session.objects.results()]
            if (not classes or result.label in classes)
            and (not statuses or result.status in statuses)
            and (not within or not within.isdisjoint([result.path, *result.path.parents]))
        ]
        report = session.share(images, destination, on_progress, people=people)
    tell(report)
