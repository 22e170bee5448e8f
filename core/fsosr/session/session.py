"""The session as a script sees it: a synchronous face on the operations."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self, TypeVar

from fsosr.evaluation.quality.report import QualityReport
from fsosr.exchange.export.manifest import ExportReport
from fsosr.exchange.importing.plan import ImportPlan
from fsosr.exchange.registry import VALIDATION_SHARE
from fsosr.exchange.summaries import summed_up
from fsosr.progress import OnProgress, silent
from fsosr.results import Result, item_path
from fsosr.review.batch import UnlikeBatch
from fsosr.session.operations.boxes import Boxes
from fsosr.session.operations.classes import Classes
from fsosr.session.operations.events import Events
from fsosr.session.operations.exchange import Exchange, ExportOptions
from fsosr.session.operations.explanations import Explanations
from fsosr.session.operations.history import History
from fsosr.session.operations.importing import Importing
from fsosr.session.operations.labelling import Items, Labelling, Names
from fsosr.session.operations.library import Library
from fsosr.session.operations.objects import Objects
from fsosr.session.operations.operation import Call
from fsosr.session.operations.quality import Quality
from fsosr.session.operations.retraining import Retraining
from fsosr.session.operations.review import Review
from fsosr.session.operations.settings import Settings
from fsosr.session.operations.sharing import Sharing
from fsosr.session.operations.spot_check import SpotCheck
from fsosr.session.operations.stations import Stations
from fsosr.session.operations.subjects import Subjects
from fsosr.session.operations.support import Support
from fsosr.session.operations.upkeep import Upkeep
from fsosr.session.operations.words import Words
from fsosr.session.project import Project
from fsosr.session.reports import (
    BoxReport,
    CardReport,
    ExamplesReport,
    RelinkReport,
    Retrained,
    ScanReport,
    TunedBackbone,
)
from fsosr.session.snapshot import Files, Snapshot
from fsosr.session.storage.places import PathName
from fsosr.survey.summary import Survey

T = TypeVar("T")


class Session:
    """One labelling job. Every change is on the disk when its call returns.

    What a call returns reflects every earlier change. A long one takes a progress callback, which cancels it
    by raising `Cancelled`. The rarer operations are in groups: `classes`, `settings` and so on.
    """

    def __init__(self, project: Project) -> None:
        self._project, self.path = project, project.database.path
        self.library, self.classes = Library(project), Classes(project)
        self.labelling, self.settings = Labelling(project), Settings(project)
        self.insight, self.spot_check = Explanations(project), SpotCheck(project)
        self.retraining, self.events = Retraining(project), Events(project)
        self.subjects = Subjects(project)
        self.objects, self.stations = Objects(project), Stations(project)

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
        return cls(Project(Path(path), create, read_only, device, cluster))

    def close(self) -> None:
        """Let go of the file and its lock. Leaving a `with` block does this too."""
        self._project.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def run(self, call: Call[T], on_progress: OnProgress = silent) -> T:
        """Carry out any operation, such as `Library.watch(folder)`."""
        return call.run(self._project, on_progress)

    def save_copy(self, path: PathName) -> None:
        """Write a copy of the session as it is now to a new file."""
        self.run(History.save_copy(path))

    # Images

    def add_examples(
        self, name: str, paths: Iterable[PathName] | PathName, on_progress: OnProgress = silent
    ) -> ExamplesReport:
        """Confirm image files, or all those in a folder, as a class. The class is created if it is new."""
        return self.run(Support.add(name, paths), on_progress)

    def add_support(self, folder: PathName, on_progress: OnProgress = silent) -> ExamplesReport:
        """Add the examples in a folder that has one subfolder per class. Repeating it adds nothing twice."""
        return self.run(Support.add_folder(folder), on_progress)

    def add_names(
        self, names: Mapping[str, str] | Iterable[str], on_progress: OnProgress = silent
    ) -> list[str]:
        """Add classes by name, or by name and description, to get suggestions without examples.

        This adds the second network, which is downloaded once. Returns the names that mean nothing to it.
        """
        return self.run(Words.add_names(names), on_progress)

    def scan(
        self,
        folder: PathName,
        on_progress: OnProgress = silent,
        *,
        boxes: PathName | None = None,
        unlabelled: Sequence[str] = (),
        confidence: float | None = None,
        find: bool = False,
    ) -> ScanReport:
        """Add a folder's images and recognise them. Scanning it again reads only what is new or changed.

        With `boxes`, it also does what `import_boxes` does, and reads each file only once.
        With `find`, it proposes boxes in the images that are not finished, as `objects.find` does.
        """
        call = Library.scan(folder) if boxes is None else Boxes.scan(folder, boxes, unlabelled, confidence)
        report = self.run(call, on_progress)
        if find:
            self.objects.find()
        self.settle(on_progress)
        return report

    def import_boxes(
        self,
        source: PathName,
        unlabelled: Sequence[str] = (),
        confidence: float | None = None,
        on_progress: OnProgress = silent,
    ) -> BoxReport:
        """Make objects of the boxes in a file or folder: COCO, YOLO, Pascal VOC, MegaDetector and others.

        Categories become confirmed labels, except for the `unlabelled` ones and a detector's guesses.
        A detector's boxes below the `confidence` are left out.
        """
        return self.run(
            Boxes.apply(self.run(Boxes.plan(source, unlabelled, confidence), on_progress)), on_progress
        )

    def add_card(self, card: PathName, station: str, on_progress: OnProgress = silent) -> CardReport:
        """Copy a camera's card to a new folder under its station, check the copy, and scan it.

        Files that the survey has already are skipped. Nothing is replaced, and the card is not changed.
        """
        report = self.run(Stations.add_card(card, station), on_progress)
        self.settle(on_progress)
        return report

    def relink(self, folder: PathName, on_progress: OnProgress = silent) -> RelinkReport:
        """Find the session's missing images, by content, in the folder that they have moved to."""
        return self.run(Library.relink(folder), on_progress)

    def use_backbone(self, name: str, on_progress: OnProgress = silent) -> None:
        """Switch to a preset, a timm model or local weights. Labels stay; the images are read again."""
        self.run(Settings.use_backbone(name), on_progress)

    # Labels

    def confirm(self, images: Items, name: Names | None = None) -> None:
        """Confirm images as one class, as one named class each, or each as its best class.

        A class is created if it is new.
        """
        if name is None:
            self.settle()
            images, name = self.labelling.as_shown(images)
        self.labelling.confirm(images, name)

    def accept(self, images: Items) -> None:
        """Keep the suggestions for images unseen. They are exported, but never learnt from."""
        self.settle()
        self.labelling.accept(*self.labelling.as_shown(images))

    def accept_above(self, confidence: float) -> None:
        """Accept every suggestion that has at least this confidence."""
        self.settle()
        snapshot = self.snapshot()
        self.accept(snapshot.ids[snapshot.suggested_from(confidence)])

    def reject(self, images: Items) -> None:
        """Say that images fit none of the classes. The recogniser learns from that too."""
        self.labelling.reject(images)

    def unlabel(self, images: Items) -> None:
        """Take back the labels of images. An example from outside the scanned folders is removed."""
        self.labelling.unlabel(images)

    def import_labels(
        self,
        table: PathName,
        *,
        path_column: str | None = None,
        label_column: str | None = None,
        folder_column: str | None = None,
        overwrite: bool = False,
        on_progress: OnProgress = silent,
    ) -> ImportPlan:
        """Take labels from a table, an export, another session, or the keywords of a scanned folder's images.

        The report lists the rows that could not be used, and those that contradict a label of the user's,
        which stays unless `overwrite` is set.
        """
        plan = self.run(
            Importing.plan(table, path_column, label_column, folder_column, overwrite), on_progress
        )
        return self.run(Importing.apply(plan), on_progress)

    def share(
        self, images: Items, destination: PathName, on_progress: OnProgress = silent, *, people: bool = False
    ) -> ExportReport:
        """Hand images over to a colleague, as a new folder with their copies and a small session.

        Events that may show `people` stay behind, unless they are asked for.
        """
        return self.run(Sharing.share(images, destination, people), on_progress)

    def undo(self) -> bool:
        """Undo the last change to labels, classes or settings; False if there is none."""
        return self.run(History.undo())

    def redo(self) -> bool:
        """Make the last undone change again; False if there is none."""
        return self.run(History.redo())

    # Results

    def settle(self, on_progress: OnProgress = silent) -> None:
        """Finish what is pending: read the images that lack features, and fit the method."""
        self.run(Upkeep.settle(), on_progress)

    def results(self, folder: PathName | None = None, on_progress: OnProgress = silent) -> list[Result]:
        """Every image's result, in order of path; or those of one folder's files, relative to it.

        An image with objects gets one result that sums them up. `objects.results` has one for each object.
        """
        self.settle(on_progress)
        path = None if folder is None else self._project.catalogue.resolve(folder)
        return list(summed_up(self._project.presenter.results(path)).values())

    def search(self, text: str, count: int = 20, on_progress: OnProgress = silent) -> list[Path]:
        """The images whose path contains the text, then those that it describes, best first.

        A description needs the backbone `thorough`.
        """
        self.run(Upkeep.catch_up(), on_progress)
        return self.paths(self.run(Words.search(text, count), on_progress))

    def next_to_review(self, count: int = 10) -> list[Path]:
        """The unlabelled images that are most useful to ask about."""
        return self.paths(self._settled(Review.order(count), silent))

    def unknown_groups(self, on_progress: OnProgress = silent) -> list[list[Path]]:
        """Likely new classes, with their most typical images first. `confirm` names one.

        Groups of unknowns come first, by size, and then up to three that lie inside known classes.
        """
        return list(map(self.paths, self._settled(Review.groups(), on_progress)))

    def oddest(self, name: str) -> list[Path]:
        """A class's images, confirmed or suggested, with those that least belong in it first."""
        return self.paths(self._settled(Review.oddest(name), silent))

    def unlike_batch(self, folder: PathName) -> UnlikeBatch | None:
        """A warning, if a scanned folder is unlike what the frozen or held recogniser learnt from."""
        items = self._project.presenter.results(self._project.catalogue.resolve(folder))
        return self._settled(Review.unlike_batch(list(items)), silent)

    def doubtful(self, on_progress: OnProgress = silent) -> list[tuple[Path, str]]:
        """The confirmed images that look mislabelled, worst first, each with a likelier class."""
        doubts, classes = self._settled(Review.doubtful(), on_progress), self._project.decisions.classes
        return [(self.paths([item])[0], classes[other].name) for item, other in doubts]

    def duplicates(self, on_progress: OnProgress = silent) -> list[list[Path]]:
        """Groups of copies and near-identical images."""
        return list(map(self.paths, self._settled(Review.duplicates(), on_progress)))

    def report(
        self, test: PathName | None = None, out: PathName | None = None, on_progress: OnProgress = silent
    ) -> QualityReport:
        """How good the recogniser is: on the answers, held out by scene, or on a `test` folder of classes.

        `out` is an .html or .json file to save it to.
        """
        # The page's templates would slow the opening of every session.
        from fsosr.exchange.quality_report import check_report_path, save_report

        if out is not None:
            check_report_path(Path(out))
        report = self.run(Quality.report(test), on_progress)
        if out is not None:
            save_report(report, Path(out))
        return report

    def survey(self, include: str = "confirmed", independence: float = 0) -> Survey:
        """The tables of the `survey` export: species by station, rates, activity and detection history."""
        return self._settled(Exchange.survey(include, independence), silent)

    def adapt(
        self, negatives: PathName | None = None, on_progress: OnProgress = silent
    ) -> Retrained | TunedBackbone:
        """Retrain with mined negatives, and let the new model take over if a gain is expected."""
        retrained = self.run(Retraining.retrain(negatives), on_progress)
        if self.retraining.offer(retrained):
            self.settle(on_progress)
        return retrained

    def hold(self, on_progress: OnProgress = silent, *, only: PathName | None = None) -> str:
        """Apply the saved recogniser, unchanged, to whatever is scanned from now until closing.

        If `only` one folder's results are wanted, the session's other images are not read or judged.
        Returns a sentence if there is something that it has not learnt, and else "".
        """
        return self.run(Upkeep.hold(only), on_progress)

    def export(
        self,
        destination: PathName,
        format: str,
        include: str = "confirmed",
        validation: float = VALIDATION_SHARE,
        seed: int = 0,
        on_progress: OnProgress = silent,
        *,
        images: Items | None = None,
        classes: Collection[str] = (),
        skip_classes: Collection[str] = (),
        unique: bool = False,
        independence: float = 0,
        about: PathName | None = None,
        people: bool = False,
    ) -> ExportReport:
        """Write the labelled set, whole or not at all. With `include="all"`, suggestions go in too.

        It can be narrowed to some `images` or `classes`, and with `unique` to one of each set of duplicates.
        `events` and `survey` join records within `independence` minutes. `camtrap-dp` takes the JSON file
        `about`, which the session remembers, and copies pictures of `people` only if asked.
        """
        options = ExportOptions(
            include, validation, seed, images, classes, skip_classes, unique, independence, about, people
        )
        return self.run(Exchange.export(destination, format, options), on_progress)

    # State by item id

    def snapshot(self) -> Snapshot:
        """The state as arrays. This reads no image and fits nothing, so call `settle` first."""
        self.run(Upkeep.refresh())
        return self._project.presenter.snapshot()

    def files(self) -> Files:
        return self._project.presenter.files()

    def paths(self, ids: Iterable[int]) -> list[Path]:
        """The paths of items. That of an object is its image's, and labels that object alone."""
        catalogue, items = self._project.catalogue, list(map(int, ids))
        return [
            item_path(path, item if item in catalogue.boxes else None)
            for item, path in zip(items, catalogue.paths(items), strict=True)
        ]

    def _settled(self, call: Call[T], on_progress: OnProgress) -> T:
        self.settle(on_progress)
        return self.run(call, on_progress)
