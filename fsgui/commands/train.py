"""`fsgui train`: train a method as its paper does."""

from pathlib import Path

import click

from fsgui.commands.options import PATH, device_option
from fsgui.commands.terminal import progress_bars


@click.command("train")
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--method",
    required=True,
    metavar="NAME[:SWITCHES]",
    help="fdol, mask-graph, icor, pmal, gcr or protonet; switches go as in fdol:decoupler=ca,mu=0.",
)
@click.option("--out", type=PATH, help="The checkpoint to write.  [default: NAME.safetensors]")
@click.option(
    "--validation", type=PATH, help="Other classes to validate on.  [default: a few held-out images]"
)
@click.option("--negatives", type=PATH, help="Images of none of the classes, for icor and fdol.")
@click.option("--images", type=click.IntRange(1), help="Stop after seeing this many.  [default: the paper's]")
@click.option(
    "--encoder", help="conv4, conv4-pooled, resnet12, multiscale or a timm model.  [default: the paper's]"
)
@click.option(
    "--size", type=click.IntRange(8, 1024), help="The pictures' side in pixels.  [default: the paper's]"
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@device_option
def command(
    folder: Path,
    method: str,
    out: Path | None,
    validation: Path | None,
    negatives: Path | None,
    images: int | None,
    encoder: str | None,
    size: int | None,
    seed: int,
    device: str,
) -> None:
    """Train a method as published, on one subfolder per class.

    After an interruption, run the same command again to go on.
    """
    from fsosr.methods.registry import parse_method
    from fsosr.research.training.published import Plan, Sources, train_as_published

    plan = Plan(*parse_method(method), encoder, size, images, seed)
    out = out or Path(f"{plan.method}.safetensors")
    with progress_bars() as on_progress:
        record = train_as_published(plan, Sources(folder, validation, negatives), out, device, on_progress)
    click.echo(
        f"Wrote {out} after {record.images:,} images; the paper's schedule takes {record.paper_images:,}."
    )
