"""`fsgui adapt`"""

from pathlib import Path

import click

from fsgui.commands.options import PATH, device_option, session_argument
from fsgui.commands.terminal import progress_bars, tell


@click.command("adapt")
@session_argument
@click.option("--negatives", type=PATH, metavar="DIR", help="Images that hold none of the classes.")
@click.option("--adopt", is_flag=True, help="Use the new model, whatever the comparison says.")
@click.option("--roll-back", is_flag=True, help="Do not train; go back to the model before the last one.")
@device_option
def command(session_path: Path, negatives: Path | None, adopt: bool, roll_back: bool, device: str) -> None:
    """Retrain SESSION against mined negatives, and compare old and new.

    In an auto session this tunes the backbone, which takes over if a gain is expected. In an icor session the
    new model takes over if it is no worse.
    """
    if roll_back and (negatives or adopt):
        raise click.UsageError("--roll-back takes no other option.")
    from fsosr import Session

    with Session.open(session_path, device=device) as session:
        if roll_back:
            session.retraining.roll_back()
            with progress_bars() as on_progress:
                session.settle(on_progress)
            tell(f"Rolled back; the method is {session.snapshot().method}.")
            return
        if (advice := session.snapshot().advice) and not advice.worthwhile:
            tell(advice.reason)
        with progress_bars() as on_progress:
            retrained = session.adapt(negatives, on_progress)
            if adopt and not retrained.takes_over:
                session.retraining.adopt(retrained)
                session.settle(on_progress)
        click.echo(retrained)
        in_use = adopt or retrained.takes_over
        tell(
            "The new model is in use." if in_use else "The session is unchanged; --adopt uses the new model."
        )
