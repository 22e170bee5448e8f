"""`fsgui add-card`"""

from pathlib import Path

import click

from fsgui.commands.options import PATH, device_option, session_argument
from fsgui.commands.terminal import progress_bars, tell


@click.command("add-card")
@session_argument
@click.argument("card", type=PATH)
@click.option("--station", metavar="NAME", required=True, help="Where the camera stood; it may be a new one.")
@device_option
def command(session_path: Path, card: Path, station: str, device: str) -> None:
    """Copy CARD to a new folder under its station in SESSION's survey, check the copy, and scan it.

    Files that the survey has already are skipped. Nothing is replaced, and the card is not changed.
    """
    from fsosr import Session
    from fsosr.survey.effort import time_warnings

    with Session.open(session_path, device=device) as session, progress_bars() as on_progress:
        report = session.add_card(card, station, on_progress)
        efforts = [each for each in session.stations.efforts() if each.given.station == station.strip()]
    tell(report, *filter(None, [report.scan]), *time_warnings(efforts))
