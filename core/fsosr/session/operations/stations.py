"""A survey's stations and their deployments, its cards, and its summary."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import Path

from fsosr.errors import UserError
from fsosr.exchange.names import file_name
from fsosr.jobs import AUTO, CAMERAS
from fsosr.progress import Steps, hand_over
from fsosr.scenes.stations import Deployment, usual_station
from fsosr.session.operations.library import Library
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.operations.upkeep import Upkeep
from fsosr.session.reports import CardReport
from fsosr.session.storage.places import PathName
from fsosr.survey.effort import Effort


class Stations(Operations):
    """Each top folder is a station until it is told otherwise. Each change is one undoable step."""

    @operation(writes=False)
    def efforts(self) -> Steps[list[Effort]]:
        """Each deployment, with how many files it has and what is wrong with their times."""
        yield from self._project.checks.fill_captures(self._project.contents.shown)
        return self._project.contents.efforts

    def deployments(self) -> list[Deployment]:
        """The deployments. One without a start or an end gets the time of its first or last frame."""
        return [effort.deployment for effort in self.efforts()]

    @operation(writes=True)
    def set(self, deployments: Sequence[Deployment], forget: Collection[str] = ()) -> list[str]:
        """Replace the deployments of these folders, and return a sentence for each that has no files.

        A deployment without a folder gets its station's. Those with the same station name form one station.
        The folders to `forget` lose their deployments, and belong to their top folder's station again.
        """
        efforts = self._project.contents.efforts
        placed = [
            each._replace(folder=folder) for each in deployments for folder in self._folders(each, efforts)
        ]
        _refuse_overlaps(placed)
        folders = {*forget, *(each.folder for each in placed)}
        kept = [effort.given for effort in efforts if effort.given.folder not in folders]
        # The deployments that share a folder keep their dates, since only those tell them apart.
        uses = Counter(each.folder for each in placed)
        placed = [_without_frames_dates(each, efforts) if uses[each.folder] == 1 else each for each in placed]
        self._save("set the stations", [*kept, *placed])
        empty = [each.given for each in self._project.contents.efforts if not each.files]
        return [f"No file belongs to “{each.station}”, in the folder “{each.folder}”." for each in empty]

    @operation(writes=True)
    def read(self, table: PathName) -> Steps[list[str]]:
        """Set the deployments from a table with a row for each, or from a Camtrap DP package."""
        from fsosr.exchange.importing.camtrap_dp import is_package
        from fsosr.exchange.stations_table import read_stations

        yield from self._project.checks.fill_captures(self._project.contents.shown)
        deployments = read_stations(Path(table))
        if is_package(Path(table)):
            deployments = [each._replace(folder=self._from_package(each.folder)) for each in deployments]
        return self.set(deployments)

    @operation(writes=True, repeatable=False)
    def rename(self, name: str, new_name: str) -> None:
        """Give a station another name. If that is in use, the two become one station."""
        given = [effort.given for effort in self._project.contents.efforts]
        if name not in (each.station for each in given):
            raise UserError(f"There is no station called {name!r}; check the spelling.")
        if not new_name.strip():
            raise UserError("A station needs a name; type one.")
        renamed = [
            each._replace(station=new_name.strip()) if each.station == name else each for each in given
        ]
        self._save(f"rename the station {name}", renamed)

    @operation(writes=True)
    def add_card(self, card: PathName, station: str) -> Steps[CardReport]:
        """Copy a card to a new folder under its station, check the copy, and scan it.

        Files that the survey has already are skipped. Nothing is replaced, and the card is not changed.
        """
        from fsosr.session.intake.cards import CardCopy

        project, card, station = self._project, Path(card).resolve(), station.strip()
        if not station:
            raise UserError("A card needs its station; give the station's name.")
        yield from Upkeep.check_files().steps(project)
        names = [effort.given.station for effort in project.contents.efforts]
        # On Windows and on a Mac, “North” and “north” would be one folder.
        if station not in names:
            station = next((name for name in names if name.casefold() == station.casefold()), station)
        efforts = [effort for effort in project.contents.efforts if effort.given.station == station]
        root, home = self._home(station, efforts)
        if card.is_relative_to(root) or root.is_relative_to(card):
            raise UserError(
                f"{card} and the survey's folder {root} lie one inside the other; choose the card."
            )
        in_survey = project.catalogue.below(root)
        report = yield from hand_over(CardCopy(card, home, {file.digest for file in in_survey}))
        if report.folder:
            may_guess = project.decisions.setting("job", AUTO) == AUTO and project.recognition.learns
            if may_guess and project.contents.job is not CAMERAS:
                project.decisions.change("set the job to cameras", settings={"job": CAMERAS.name})
            self._deploy(station, efforts, root, report.folder)
        # Also when nothing is new: an earlier try may have been cut short between the copy and its scan.
        if home.is_dir():
            report.scan = yield from Library.scan(root).steps(project)
        return report

    @property
    def _roots(self) -> list[Path]:
        return [folder.path for folder in self._project.catalogue.outermost]

    def _place(self, folder: str) -> tuple[Path, Path] | None:
        """The scanned folder that a deployment's folder is in, and that folder itself."""
        places = (
            (root, base / folder)
            for root in self._roots
            for base in (root, root.parent)
            if (base / folder).is_dir()
        )
        return next(((root, path) for root, path in places if path.is_relative_to(root)), None)

    def _folders(self, deployment: Deployment, efforts: Sequence[Effort]) -> list[str]:
        if not deployment.folder:
            name = deployment.station.casefold()
            own = (each.given.folder for each in efforts if each.given.station.casefold() == name)
            return list(dict.fromkeys(own)) or [file_name(deployment.station)]
        if not (
            self._place(deployment.folder) or deployment.folder in (each.given.folder for each in efforts)
        ):
            raise UserError(
                f"There is no folder “{deployment.folder}” in the scanned folders; check its spelling."
            )
        return [deployment.folder]

    def _from_package(self, folder: str) -> str:
        """The session may be of the package itself, or of the originals of its `media` folder."""
        return next((each for each in (folder, folder.partition("/")[2]) if each and self._place(each)), "")

    def _home(self, station: str, efforts: Sequence[Effort]) -> tuple[Path, Path]:
        """The scanned folder and the folder in it that take a station's cards."""
        if place := next(
            filter(None, (self._place(each.given.folder) for each in _latest_first(efforts))), None
        ):
            root, folder = place
            return root, root / Path(*folder.relative_to(root).parts[:1])
        if len(roots := self._roots) != 1 or not roots[0].is_dir():
            raise UserError(
                "It is not clear where a new station goes; scan the one folder that holds the survey, "
                "and connect its drive."
            )
        return roots[0], roots[0] / file_name(station)

    def _deploy(self, station: str, efforts: Sequence[Effort], root: Path, folder: Path) -> None:
        """Give a card's folder a deployment, unless it lies in one of its station's that has no end yet."""
        given, relative = [each.given for each in self._project.contents.efforts], folder.relative_to(root)
        around = [each for each in given if self._holds(each, folder)]
        is_usual = not (around or efforts) and usual_station([root.name, *relative.parts]) == station
        if is_usual or any(each.station == station and not each.end for each in around):
            return
        latest = _latest_first(efforts)[0].given if efforts else Deployment(station)
        named = (root.name / relative if len(self._roots) > 1 else relative).as_posix()
        self._save("add a deployment", [*given, latest._replace(folder=named, start=None, end=None)])

    def _holds(self, deployment: Deployment, folder: Path) -> bool:
        place = self._place(deployment.folder)
        return place is not None and folder.is_relative_to(place[1])

    def _save(self, title: str, deployments: Sequence[Deployment]) -> None:
        from fsosr.session.storage.survey import deployments_setting

        self._project.decisions.change(title, settings=deployments_setting(filter(_is_told, deployments)))


def _latest_first(efforts: Sequence[Effort]) -> list[Effort]:
    return sorted(efforts, key=lambda each: str(each.deployment.end or ""), reverse=True)


def _is_told(deployment: Deployment) -> bool:
    """Whether it needs saving. By default, a top folder is already a station with the folder's name."""
    name = deployment.station
    return deployment != Deployment(name, folder=name) or usual_station(["", name]) != name


def _without_frames_dates(deployment: Deployment, efforts: Sequence[Effort]) -> Deployment:
    """Drop a start or an end that only repeats the frames' own, so that it still moves when frames arrive."""
    own = [each for each in efforts if each.given.folder == deployment.folder]
    if len(own) != 1:
        return deployment
    [effort] = own
    return deployment._replace(
        start=None if not effort.given.start and deployment.start == effort.first else deployment.start,
        end=None if not effort.given.end and deployment.end == effort.last else deployment.end,
    )


def _refuse_overlaps(deployments: Sequence[Deployment]) -> None:
    """Only time tells the deployments of one folder apart."""
    ordered = sorted(deployments, key=lambda each: (each.folder, str(each.start or "")))
    for first, second in pairwise(ordered):
        is_apart = first.end and second.start and first.end.date() <= second.start.date()
        if first.folder == second.folder and not is_apart:
            raise UserError(
                f"Two deployments have the folder “{first.folder}” at the same time; "
                "give each its own folder, or dates that do not overlap."
            )
