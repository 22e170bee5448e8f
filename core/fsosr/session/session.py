"""The one door to the engine, for the window, the commands and Python alike."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn, Self

from fsosr.exchange.registry import VALIDATION_SHARE
from fsosr.exchange.reports import ExportReport, ImportPlan
from fsosr.features.cache import Cache
from fsosr.progress import OnProgress, Steps, finish, silent
from fsosr.results import Result
from fsosr.session.classes import Classes
from fsosr.session.insight.insight import Insight
from fsosr.session.intake.checks import Checks
from fsosr.session.intake.examples import Examples
from fsosr.session.intake.library import Library
from fsosr.session.intake.reader import Reader
from fsosr.session.intake.relinking import Relinker
from fsosr.session.intake.watching import watch
from fsosr.session.labelling import Images, Labelling
from fsosr.session.recognising.recognition import Recognition
from fsosr.session.recognising.supply import Supply
from fsosr.session.reports import ExamplesReport, RelinkReport, Retrained, ScanReport
from fsosr.session.retraining import Retraining
from fsosr.session.reviewing import Review
from fsosr.session.settings import Settings
from fsosr.session.snapshot import Files, Snapshot
from fsosr.session.spot_check import SpotCheck
from fsosr.session.storage.catalogue import Catalogue, PathName
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.database import Database
from fsosr.session.storage.ledger import Ledger
from fsosr.session.transfer import Transfer, needs_features
from fsosr.session.view import View


class Session:
    """One labelling job. Every change is on the disk when its call returns.

    The methods here are synchronous: what they return reflects every earlier change. A long one takes a
    progress callback, which cancels it by raising `Cancelled`. The parts that they call (`library`, `review`
    and so on) offer the same work as steps and jobs, for a caller that must not wait.
    """

    def __init__(self, database: Database, supply: Supply, contents: Contents, resources: ExitStack) -> None:
        self.path, self._database, self._resources = database.path, database, resources
        self._catalogue, self._ledger = contents.catalogue, contents.ledger
        self.recognition = Recognition(database, contents, supply)
        reader = Reader(contents.catalogue, supply, self.recognition)
        self.checks = Checks(contents, supply, self.recognition, reader)
        self.library = Library(contents, self.recognition, reader, self.checks)
        self._view = View(contents, supply, self.recognition, self.checks)
        self.classes = Classes(contents.ledger)
        self.settings = Settings(contents.ledger, supply, self.recognition)
        self.examples = Examples(contents, self.classes, reader)
        self.relinker = Relinker(contents, supply, reader, self.checks)
        self.labelling = Labelling(contents, self.classes, self._view)
        self.review = Review(contents, supply, self.recognition, self._view)
        self.insight = Insight(contents, supply, self.recognition)
        self.spot_check = SpotCheck(database, self._view)
        self.retraining = Retraining(contents, supply, self.recognition, self.checks, self.examples)
        self.transfer = Transfer(self.checks, self._view, self.classes, self.labelling, self.review)

    @classmethod
    def open(
        cls,
        path: PathName,
        create: bool = False,
        *,
        read_only: bool = False,
        device: str = "auto",
        cluster: str | None = None,
    ) -> Self:
        """Open a session file, or `create` it if there is none. A reader may work beside the one writer."""
        with ExitStack() as resources:
            database = Database(Path(path), create, read_only)
            resources.callback(database.close)
            folder = Path(f"{database.path}-cache")
            try:
                folder.mkdir(exist_ok=True)
            except OSError:  # A session on a read-only drive can still be exported and applied.
                folder = Path(resources.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)))
            # One transaction, so that a writer elsewhere cannot label an image between the two reads.
            with database.reading() as connection:
                contents = Contents(Catalogue(database, connection), Ledger(database, connection))
            supply = Supply(Cache(folder), contents.catalogue, contents.ledger, device, cluster)
            session = cls(database, supply, contents, resources)
            if not read_only:
                resources.callback(session.recognition.save)
            session._resources = resources.pop_all()
        return session

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def save_copy(self, path: PathName) -> None:
        """Write a copy of the session as it is now to a new file."""
        self.recognition.save()
        self._database.save_copy(Path(path))

    # Images

    def add_examples(
        self, name: str, paths: Iterable[PathName] | PathName, on_progress: OnProgress = silent
    ) -> ExamplesReport:
        """Confirm image files, or all those in a folder, as a class. The class is created if it is new."""
        return finish(self.examples.add(name, paths), on_progress)

    def add_support(self, folder: PathName, on_progress: OnProgress = silent) -> ExamplesReport:
        """Add the examples in a folder that has one subfolder per class. Repeating it adds nothing twice."""
        return finish(self.examples.add_support(folder), on_progress)

    def scan(self, folder: PathName, on_progress: OnProgress = silent) -> ScanReport:
        """Add a folder's images and recognise them. Scanning it again reads only what is new or changed."""
        report = finish(self.library.scan(folder), on_progress)
        self.settle(on_progress)
        return report

    def watch(self, folder: PathName) -> Steps[NoReturn]:
        """Steps without end that take in a folder's images as they arrive."""
        return watch(self.library, self._catalogue.resolve(folder))

    def relink(self, folder: PathName, on_progress: OnProgress = silent) -> RelinkReport:
        """Find the session's missing images, by content, in the folder that they have moved to."""
        return finish(self.relinker.search(folder), on_progress)

    def use_backbone(self, name: str, on_progress: OnProgress = silent) -> None:
        """Switch to a preset, a timm model or local weights. Labels stay; the images are read again."""
        finish(self.settings.use_backbone(name), on_progress)

    # Labels

    def confirm(self, images: Images, name: str | Sequence[str] | None = None) -> None:
        """Confirm images as one class, as one named class each, or each as its best class.

        A class is created if it is new.
        """
        if name is None:
            self.settle()
        self.labelling.confirm(images, name)

    def accept(self, images: Images) -> None:
        """Keep the suggestions for images unseen. They are exported, but never learnt from."""
        self.settle()
        self.labelling.accept(images)

    def accept_above(self, confidence: float) -> None:
        """Accept every suggestion that has at least this confidence."""
        self.settle()
        self.labelling.accept_above(confidence)

    def reject(self, images: Images) -> None:
        """Say that images fit none of the classes. The recogniser learns from that too."""
        self.labelling.reject(images)

    def unlabel(self, images: Images) -> None:
        """Take back whatever was said of images. An example from outside the scanned folders is removed."""
        self.labelling.unlabel(images)

    def import_labels(self, table: PathName) -> ImportPlan:
        """Take labels from a CSV or JSON Lines table. The report lists the rows that could not be used."""
        return self.transfer.import_labels(table)

    def undo(self) -> bool:
        """Undo the last change to labels, classes or settings; False if there is none."""
        return self._travelled(self._ledger.undo())

    def redo(self) -> bool:
        return self._travelled(self._ledger.redo())

    def _travelled(self, moved: bool) -> bool:
        if self.recognition.frozen:
            self.recognition.save()
        return moved

    # Results

    def settle(self, on_progress: OnProgress = silent) -> None:
        """Finish what is pending: read the images that lack features, and fit the method."""
        finish(self.checks.catch_up(), on_progress)
        job = self.recognition.pending_fit()
        # Planning a fit is when the cache is asked afresh, and it may have lost something.
        if self.checks.behind():
            finish(self.checks.catch_up(), on_progress)
            job = self.recognition.pending_fit()
        if job:
            self.recognition.adopt(job(on_progress))

    def results(self, folder: PathName | None = None, on_progress: OnProgress = silent) -> list[Result]:
        """Every image's result, in order of path; or those of one folder's files, relative to it."""
        self.settle(on_progress)
        return list(self._view.results(None if folder is None else self._catalogue.resolve(folder)).values())

    def next_to_review(self, count: int = 10) -> list[Path]:
        """The unlabelled images that are most useful to ask about."""
        self.settle()
        return self.paths(self.review.order(count))

    def unknown_groups(self, on_progress: OnProgress = silent) -> list[list[Path]]:
        """Likely new classes, largest first, with their most typical images first. `confirm` names one."""
        self.settle(on_progress)
        return [self.paths(group) for group in self.review.groups()(on_progress)]

    def doubtful(self, on_progress: OnProgress = silent) -> list[tuple[Path, str]]:
        """The confirmed images that look mislabelled, worst first, each with a likelier class."""
        self.settle(on_progress)
        classes = self._ledger.classes
        return [
            (self.paths([id_])[0], classes[other].name) for id_, other in self.review.doubtful()(on_progress)
        ]

    def duplicates(self, on_progress: OnProgress = silent) -> list[list[Path]]:
        """Groups of copies and near-identical images."""
        self.settle(on_progress)
        return [self.paths(group) for group in self.review.duplicates()(on_progress)]

    def adapt(self, negatives: PathName | None = None, on_progress: OnProgress = silent) -> Retrained:
        """Retrain with mined negatives. In an `icor` session the new model takes over if it is no worse."""
        retrained = finish(self.retraining.job(negatives), on_progress)(on_progress)
        self.retraining.offer(retrained)
        return retrained

    def hold(self, on_progress: OnProgress = silent) -> None:
        """Apply the saved recogniser, unchanged, to whatever is scanned from now until closing."""
        if not self.recognition.is_finished():
            self.settle(on_progress)
            self.recognition.judgement()
        self.recognition.hold()

    def export(
        self,
        destination: PathName,
        format: str,
        include: str = "confirmed",
        validation: float = VALIDATION_SHARE,
        seed: int = 0,
        on_progress: OnProgress = silent,
    ) -> ExportReport:
        """Write the labelled set, whole or not at all. With `include="all"`, suggestions go in too."""
        finish(self.transfer.prepare(destination, format), on_progress)
        if needs_features(format, include):
            self.settle(on_progress)
        return self.transfer.job(Path(destination), format, include, validation, seed)(on_progress)

    # State by image id, as it is now

    def snapshot(self) -> Snapshot:
        return self._view.snapshot()

    def files(self) -> Files:
        return self._view.files()

    def paths(self, ids: Iterable[int]) -> list[Path]:
        return self._catalogue.paths(ids)
