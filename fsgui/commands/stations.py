"""`fsgui stations`"""

import sys
from pathlib import Path

import click

from fsgui.commands.options import PATH, session_argument
from fsgui.commands.terminal import progress_bars, tell
from fsosr.wording import counted


@click.command("stations")
@session_argument
@click.argument("table", type=PATH, required=False)
def command(session_path: Path, table: Path | None) -> None:
    """Print SESSION's stations as CSV, or take them from TABLE.

    TABLE has a row for each deployment, with the columns that are printed; only `station` is needed.
    It may also be a Camtrap DP package.
    """
    from fsosr import Session
    from fsosr.exchange.stations_table import write_stations
    from fsosr.session.operations.stations import Stations
    from fsosr.survey.effort import time_warnings

    with Session.open(session_path, read_only=table is None) as session, progress_bars() as on_progress:
        notes = session.run(Stations.read(table), on_progress) if table else []
        efforts = session.run(Stations.efforts(), on_progress)
    if table:
        stations = counted(len({each.given.station for each in efforts}), "station")
        tell(f"The session has {stations} with {counted(len(efforts), 'deployment')}.", *notes)
    else:
        write_stations(efforts, sys.stdout.buffer)
    tell(*time_warnings(efforts))
