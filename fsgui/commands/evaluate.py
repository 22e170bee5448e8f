"""`fsgui evaluate`: measure methods and checkpoints on a labelled folder."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from fsgui.commands.options import PATH, device_option
from fsgui.commands.terminal import progress_bars
from fsosr.errors import UserError
from fsosr.methods.registry import DEFAULT_METHOD

_COUNT = click.IntRange(1)
_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


@click.command("evaluate", context_settings={"show_default": True})
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME[:SWITCHES]",
    help=f"A method to fit to each task, as in fdol:decoupler=ca.  [default: {DEFAULT_METHOD}, prototype]",
)
@click.option("--checkpoint", "checkpoints", multiple=True, type=PATH, help="A model from `fsgui train`.")
@click.option("--backbone", help="The backbone of the methods.  [default: that of a new session]")
@click.option(
    "--protocol",
    "name",
    type=click.Choice(["episodes", "folder", "generalised", "split"]),
    default="episodes",
)
@click.option(
    "--shots", multiple=True, type=_COUNT, default=[5], help="Examples per class, or per novel class."
)
@click.option("--ways", type=click.IntRange(2), default=5, help="Known classes in an episode.")
@click.option("--queries", type=_COUNT, default=15, help="Images tested per class: episodes, generalised.")
@click.option(
    "--unknown-ways",
    multiple=True,
    type=click.IntRange(0),
    default=[5],
    help="Unknown classes: episodes, split.",
)
@click.option(
    "--unknown-share",
    "unknown_shares",
    multiple=True,
    type=click.FloatRange(0, 0.9),
    default=[0.5],
    help="The unknown part of the folder: folder.",
)
@click.option("--support", type=PATH, help="The examples, one subfolder per class: split.")
@click.option(
    "--tasks",
    type=_COUNT,
    help="Tasks per setting.  [default: 600 episodes, 10 folders, 5 generalised, 1 split]",
)
@click.option("--per-class", type=_COUNT, help="Use at most this many images of each class in DIR.")
@click.option(
    "--threshold/--no-threshold", default=True, help="Measure at the automatic threshold too; slower."
)
@click.option("--seed", type=click.IntRange(0), default=0)
@device_option
@click.option("--json", "to_json", is_flag=True, help="Print JSON in place of a table.")
@click.option("--plot", type=PATH, help=f"Also draw the results to this file: {', '.join(_PLOT_SUFFIXES)}.")
def command(
    folder: Path,
    methods: tuple[str, ...],
    checkpoints: tuple[Path, ...],
    backbone: str | None,
    device: str,
    to_json: bool,
    plot: Path | None,
    **protocol: Any,
) -> None:
    """Compare methods on a folder with one subfolder per class.

    Repeat --method or --checkpoint for more rows, and --shots, --unknown-ways or --unknown-share for
    more tables.
    """
    from fsosr.features.backbones import DEFAULT_BACKBONE
    from fsosr.research.evaluation.contest import Contender, evaluate
    from fsosr.research.evaluation.protocols import Protocol
    from fsosr.research.evaluation.report import as_json, as_table

    if plot is not None and not (
        plot.suffix in _PLOT_SUFFIXES and plot.parent.is_dir() and not plot.exists()
    ):
        raise click.BadParameter(
            f"name a new {', '.join(_PLOT_SUFFIXES)} file in a folder that exists.", param_hint="--plot"
        )
    if plot is not None and not find_spec("matplotlib"):
        raise UserError("--plot needs Matplotlib; install it with `pip install matplotlib`.")
    if not methods and not checkpoints:
        methods = (DEFAULT_METHOD, "prototype")
    contenders = [Contender.of_method(text, backbone or DEFAULT_BACKBONE) for text in methods]
    contenders += map(Contender.of_checkpoint, checkpoints)
    with progress_bars() as on_progress:
        rows = evaluate(folder, contenders, Protocol(**protocol), device, on_progress)
    click.echo(as_json(rows) if to_json else as_table(rows))
    if plot is not None:
        from fsosr.research.evaluation.plot import save_plot

        save_plot(rows, plot)
