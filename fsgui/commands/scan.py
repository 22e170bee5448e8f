"""`fsgui scan`"""

import sys
import time
from collections import Counter
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click

from fsgui.commands.options import PATH, device_option
from fsgui.commands.terminal import progress_bars, tell
from fsosr.errors import UserError
from fsosr.jobs import AUTO, JOBS, PARTS
from fsosr.methods.registry import METHODS
from fsosr.progress import Progress
from fsosr.wording import counted, without_words

if TYPE_CHECKING:
    from fsosr import Session
    from fsosr.results import Result
    from fsosr.session.reports import ScanReport

_NAMED = 20
"""The most unused examples that are named. A data set's folder of masks would fill the terminal."""


@click.command("scan")
@click.argument("folder", type=PATH)
@click.option("--support", type=PATH, metavar="DIR", help="Examples, one subfolder per class.")
@click.option(
    "--names",
    "names_file",
    type=PATH,
    metavar="FILE",
    help="Classes, one on each line as “name” or “name: description”. Needs no examples, but a download.",
)
@click.option("--session", "session_path", type=PATH, metavar="FILE", help="A session to create or continue.")
@click.option(
    "--out", type=PATH, metavar="FILE.csv", help="Where the table goes.  [default: standard output]"
)
@click.option(
    "--job",
    type=click.Choice([AUTO, *JOBS]),
    help="Build a data set, survey with camera traps, inspect parts or count objects."
    "  [default: the session's, or auto, which guesses it]",
)
@click.option(
    "--closed-set/--open-set",
    default=None,
    help="Say that every class has examples, so that nothing is flagged.  [default: the session's, or open]",
)
@click.option("--method", type=click.Choice(list(METHODS)), help="[default: the session's, or auto]")
@click.option(
    "--backbone", metavar="NAME", help="fast, balanced, best, thorough, a timm model, or a weights file."
)
@click.option(
    "--event-gap",
    type=float,
    metavar="SECONDS",
    help="The longest pause within an event.  [default: the session's, or 60]",
)
@click.option(
    "--look",
    type=click.Choice(["auto", "whole", "close"]),
    help="Look at whole images, or closely for a small subject.  [default: the session's, or auto]",
)
@click.option(
    "--background",
    metavar="CLASS",
    help="The class that means nothing is there.  [default: empty for cameras, good for parts]",
)
@click.option("--no-background", is_flag=True, help="Have no background class, whatever the names.")
@click.option(
    "--missed-share",
    type=float,
    metavar="SHARE",
    help="The most subjects that may be called background.  [default: 0.05, once there are enough to tell]",
)
@click.option(
    "--flagged-share",
    type=float,
    metavar="SHARE",
    help="Flag this share of the background instead.  [default: 0.1 until then, or 0.25 for cameras]",
)
@click.option(
    "--boxes",
    type=PATH,
    metavar="FILE|DIR",
    help="Label the objects in these boxes: COCO, YOLO, MegaDetector and others.",
)
@click.option(
    "--unlabelled", multiple=True, metavar="CATEGORY", help="Its boxes get no class; may be repeated."
)
@click.option(
    "--box-confidence",
    type=click.FloatRange(0, 1),
    help="Leave out a detector's weaker boxes.  [default: the file's, or 0.2]",
)
@click.option(
    "--find/--no-find",
    default=None,
    help="Propose boxes in the images that are not finished.  [default: as the session did]",
)
@device_option
@click.option("--frozen", is_flag=True, help="Apply the saved recogniser, and leave the session unchanged.")
@click.option("--watch", is_flag=True, help="Go on labelling images as they arrive, until Ctrl+C.")
@click.option("--cluster", metavar="ADDRESS", help="Embed on a Dask cluster that sees the same files.")
def command(
    folder: Path,
    support: Path | None,
    names_file: Path | None,
    session_path: Path | None,
    out: Path | None,
    job: str | None,
    closed_set: bool | None,
    method: str | None,
    backbone: str | None,
    event_gap: float | None,
    look: str | None,
    background: str | None,
    no_background: bool,
    missed_share: float | None,
    flagged_share: float | None,
    boxes: Path | None,
    unlabelled: tuple[str, ...],
    box_confidence: float | None,
    find: bool | None,
    device: str,
    frozen: bool,
    watch: bool,
    cluster: str | None,
) -> None:
    """Label the images in FOLDER, and write one CSV row for each."""
    settings = (
        support,
        names_file,
        job,
        closed_set,
        method,
        backbone,
        event_gap,
        look,
        background,
        no_background or None,
        missed_share,
        flagged_share,
    )
    if missed_share is not None and flagged_share is not None:
        raise click.UsageError("Give --missed-share or --flagged-share, not both.")
    if background and no_background:
        raise click.UsageError("Give --background or --no-background, not both.")
    if frozen and (any(each is not None for each in settings) or not session_path):
        raise click.UsageError("--frozen needs --session, and takes no --support and no other setting.")
    if (boxes and watch) or (not boxes and (unlabelled or box_confidence is not None)):
        raise click.UsageError(
            "--unlabelled and --box-confidence need --boxes, which cannot go with --watch."
        )
    if not (support or names_file or session_path or boxes):
        raise click.UsageError(
            "Give examples with --support, names with --names, or a session with --session."
        )
    for needed in filter(None, (folder, support)):
        if needed.is_file():
            raise UserError(f"{needed} is a file; give a folder of images, which may hold just one.")
        if not needed.is_dir():
            raise UserError(f"There is no folder at {needed}; check the name.")

    from fsosr import Session
    from fsosr.exchange.export import check_destination
    from fsosr.exchange.name_list import read_names

    if out:
        check_destination(out, "csv")
    names = read_names(names_file) if names_file else None
    with ExitStack() as stack:
        path = session_path or Path(
            stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)), "scan.fsgui"
        )
        session = stack.enter_context(
            Session.open(path, create=not frozen, read_only=frozen, device=device, cluster=cluster)
        )
        with progress_bars() as on_progress:
            if job:
                session.settings.set_job(job)
            if closed_set is not None:
                session.settings.set_closed_set(closed_set)
            if backbone:
                session.use_backbone(backbone, on_progress)
            if method:
                session.settings.use_method(method)
            if event_gap is not None:
                session.events.set_gap(event_gap)
            if look:
                session.subjects.set_look(look)
            if missed_share is not None:
                session.subjects.set_missed_share(missed_share)
            if flagged_share is not None:
                session.subjects.set_flagged_share(flagged_share)
            added = support and session.add_support(support, on_progress)
            if names is not None and (wordless := session.add_names(names, on_progress)):
                tell(without_words(wordless))
            if background or no_background:
                session.subjects.set_background(background)
            if find is not None:
                session.objects.find(find)
            if frozen and (unlearnt := session.hold(on_progress, only=folder)):
                tell(unlearnt)
        if added:
            tell(added, *(f"Unreadable example: {file}: {cause}" for file, cause in added.unreadable.items()))
            tell(
                *(
                    f"Not used as an example: {file}: {why}"
                    for file, why in islice(added.unused.items(), _NAMED)
                )
            )
        if not (session.classes.names() or boxes):
            tell(
                "There are no examples, so every image is unknown; add some with --support or in the window."
            )
        if watch:
            _watch(session, folder, out)
        else:
            with progress_bars() as on_progress:
                report = session.scan(
                    folder, on_progress, boxes=boxes, unlabelled=unlabelled, confidence=box_confidence
                )
            _conclude(session, folder, report, out)


def _conclude(session: "Session", folder: Path, report: "ScanReport", out: Path | None) -> None:
    results = session.results(folder)
    _write(results, out)
    counts = Counter(result.status for result in results)
    tell(*(f"Unreadable: {file}: {cause}" for file, cause in report.unreadable.items()), report)
    if results:
        state = session.snapshot()
        listed = ", ".join(f"{count:,} {status}" for status, count in counts.most_common())
        tell(f"{listed} ({state.answering}; {state.runtime}).")
        if not state.frozen:
            _tell_job(session)
        if state.finding.is_on:
            tell(_proposals(session, {result.path for result in results}))
        if report.boxes or state.proposed.any():
            tell("Each row sums up an image; `fsgui export --format objects` has a row for each object.")
        elif state.look.close or state.background >= 0:
            tell(*filter(None, (state.look.reason, state.pass_line)))
        if state.frozen and (unlike := session.unlike_batch(folder)):
            tell(unlike)
        if state.stranded and not state.frozen:
            tell("Examples are missing, so the saved recogniser answered; `fsgui relink` finds them.")


def _proposals(session: "Session", paths: set[Path]) -> str:
    """What was proposed in these files. The session may hold other folders too."""
    state, files = session.snapshot(), session.files()
    roots = {folder.id: folder.path for folder in state.folders}
    places = zip(files.folder.tolist(), files.relative, strict=True)
    rows = [row for row, (folder, relative) in enumerate(places) if roots[folder] / relative in paths]
    if images := set(files.image[rows][state.searched[rows]].tolist()):
        return f"Proposed {counted(int(state.proposed[rows].sum()), 'object')} in {counted(len(images))}."
    if state.finished[rows].all():
        return "Every image is finished, so there is none to search. A box file finishes each that it lists."
    return "The detector has nothing to learn from; give boxes with --boxes, or draw some in the window."


def _tell_job(session: "Session") -> None:
    job = session.settings.job()
    tell(job.reason)
    ordinary = PARTS.background_names - JOBS[job.name].background_names
    names = [name for name in session.classes.names() if name.casefold() in ordinary]
    if names and job.choice == AUTO and session.snapshot().background < 0:
        tell(f"“{names[0]}” is an ordinary class in this job; --background makes it the background class.")


def _watch(session: "Session", folder: Path, out: Path | None) -> None:
    """When images arrive, the file `out` is written again whole. Standard output gets only the new rows."""
    from fsosr.review.batch import arrivals
    from fsosr.session.intake.watching import AWAY
    from fsosr.session.operations.library import Library
    from fsosr.session.operations.review import Review

    printed: dict[str, str] = {}
    told_away, told_job = False, ""
    revision, last_told = None, int(session.snapshot().ids.max(initial=-1))

    def write_when_idle(progress: Progress) -> None:
        nonlocal revision, last_told, told_away, told_job
        if progress == AWAY and not told_away:
            tell(f"{folder} is gone; the watch goes on when it is back.")
            told_away = True
        if not progress.idle:
            told_away = False
            on_progress(progress)
        elif session.snapshot().revision == revision:
            time.sleep(0.1)
        else:
            results = session.results(folder, on_progress)
            arrived = [result for result in results if printed.get(result.relative) != result.digest]
            _write(results if out else arrived, out, header=revision is None)
            printed.update({result.relative: result.digest for result in arrived})
            if results and (state := session.snapshot()).job != told_job and not state.frozen:
                _tell_job(session)
                told_job = state.job
            batch = arrivals(session.snapshot().ids, last_told)
            if unlike := session.run(Review.unlike_batch(batch.tolist())):
                tell(unlike)
                last_told = int(batch[-1])
            revision = session.snapshot().revision

    tell(f"Watching {folder}; press Ctrl+C to stop.")
    with suppress(KeyboardInterrupt), progress_bars() as on_progress:
        session.run(Library.watch(folder), write_when_idle)


def _write(results: "list[Result]", out: Path | None, header: bool = True) -> None:
    from fsosr.exchange.csv_table import write_csv
    from fsosr.exchange.export import ExportRequest, export

    if out:
        tell(*export(ExportRequest(results, [], out, "csv")).notes)
    else:
        write_csv(results, sys.stdout.buffer, header)
        sys.stdout.buffer.flush()
