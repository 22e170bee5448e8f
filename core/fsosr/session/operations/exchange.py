"""A session's side of exports."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fsosr.arrays import Floats, Ints
from fsosr.errors import UserError
from fsosr.exchange.export import ExportRequest, check_destination, export, preview
from fsosr.exchange.export.manifest import ExportReport
from fsosr.exchange.registry import FORMATS, VALIDATION_SHARE
from fsosr.images.region import WHOLE, Region
from fsosr.progress import Steps, hand_over, in_steps
from fsosr.scenes.partitions import members
from fsosr.session.operations.classes import Classes
from fsosr.session.operations.labelling import Items, Labelling
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.operations.review import Review
from fsosr.session.operations.upkeep import Upkeep
from fsosr.session.recogniser_export import export_recogniser, preview_recogniser, refuse_unless_exportable
from fsosr.session.storage.places import PathName
from fsosr.survey.summary import Survey


@dataclass(frozen=True, eq=False)
class ExportOptions:
    """As `Session.export` describes them."""

    include: str = "confirmed"
    validation: float = VALIDATION_SHARE
    seed: int = 0
    images: Items | None = None
    classes: Collection[str] = ()
    skip_classes: Collection[str] = ()
    unique: bool = False
    independence: float = 0
    about: PathName | None = None
    people: bool = False

    @property
    def narrows(self) -> bool:
        return bool(self.images is not None or self.classes or self.skip_classes or self.unique)


_DEFAULTS = ExportOptions()


class Exchange(Operations):
    @operation(writes=False, uses_suggestions=True)
    def preview(self, format: str, options: ExportOptions = _DEFAULTS) -> Steps[ExportReport]:
        """The counts that an export would give."""
        if FORMATS[format].of_recogniser:
            return preview_recogniser(self._project)
        return preview((yield from self._request(Path(), format, options, options.unique)))

    @operation(writes=False, repeatable=False)
    def export(
        self, destination: PathName, format: str, options: ExportOptions = _DEFAULTS, as_shown: bool = False
    ) -> Steps[ExportReport]:
        """Write the labelled set, whole or not at all. `as_shown` does not wait for a pending fit."""
        project, path = self._project, Path(destination).absolute()
        check_destination(path, format)
        self._check_options(format, options)
        # So that no label goes out with another picture.
        yield from Upkeep.check_files().steps(project)
        if (entry := FORMATS[format]).of_recogniser:
            return (yield from self._export_recogniser(path, options, as_shown))
        yield from project.checks.fill_captures(project.contents.shown)
        compares = options.unique or entry.splits
        # The user's own labels need no backbone and no cache.
        if compares or options.include == "all" or entry.lists_all or entry.judges_all or entry.of_subjects:
            yield from (Upkeep.catch_up() if as_shown else Upkeep.settle()).steps(project)
            yield from project.recognition.refresh()
        request = yield from self._request(path, format, options, compares)
        if format == "counts":
            counts, error = yield from project.passes.finding.test_counts()
            held_out = {project.catalogue.file_of(image).digest: count for image, count in counts.items()}
            request = replace(request, held_out=held_out, count_error=error)
        return (yield from hand_over(partial(export, request)))

    @operation(writes=False, uses_suggestions=True)
    def survey(self, include: str = "confirmed", independence: float = 0) -> Steps[Survey]:
        """The tables of the `survey` export, as they are now."""
        from fsosr.exchange.export.survey import survey_of

        options = ExportOptions(include, independence=independence)
        request = yield from self._request(Path(), "survey", options, compares=False)
        return (yield from in_steps("Counting the records", lambda _: survey_of(request)))

    @operation(writes=False)
    def description(self) -> dict[str, Any]:
        """What a Camtrap DP package says of the survey, as it was last given."""
        return dict(self._project.decisions.setting("about", {}))

    @operation(writes=True)
    def describe(self, about: Mapping[str, Any]) -> None:
        """Remember this for the next packages. It has what the file that `about` names would hold."""
        from fsosr.exchange.export.camtrap_dp import check_about

        self._project.decisions.remember("about", check_about(about, "The description"))

    def _check_options(self, format: str, options: ExportOptions) -> None:
        """A new description of the survey is remembered for the next export."""
        from fsosr.exchange.export.camtrap_dp import read_about

        if options.independence and not FORMATS[format].of_records:
            raise UserError("Only `events` and `survey` take an independence interval; leave it out.")
        if options.about is not None:
            if not FORMATS[format].is_public:
                raise UserError("Only `camtrap-dp` takes a description of the survey; leave it out.")
            self._project.decisions.remember("about", read_about(Path(options.about)))

    def _export_recogniser(self, path: Path, options: ExportOptions, as_shown: bool) -> Steps[ExportReport]:
        """One that is frozen or held is exported as it is, without reading the session's images again."""
        project = self._project
        if options.narrows:
            raise UserError("The recogniser is exported whole; choose no images or classes for it.")
        refuse_unless_exportable(project)
        waits = project.recognition.learns and not as_shown
        yield from (Upkeep.settle() if waits else Upkeep.refresh()).steps(project)
        return (yield from hand_over(export_recogniser(project, path)))

    def _numbered_classes(self) -> list[str]:
        """A class's number is its id, which no other class ever gets."""
        names = self._project.decisions.class_names
        return [names.get(id_, "") for id_ in range(max(names, default=-1) + 1)]

    def _heat_maps(self, ids: list[int]) -> Callable[[int], tuple[Floats, Region] | None]:
        project = self._project
        if not project.presenter.snapshot().look.close:
            raise UserError("Heat maps come from the close look; set the look to close first.")
        regions = [project.catalogue.region(id_) or WHOLE for id_ in ids]
        return partial(_heat_at, project.recognition.anomaly_maps(np.array(ids, int)), ids, regions)

    def _request(
        self, path: Path, format: str, options: ExportOptions, compares: bool
    ) -> Steps[ExportRequest]:
        """With the results as they are now and, if it `compares`, the look-alikes among them."""
        project, results = self._project, self._project.presenter.results()
        row_of = {id_: row for row, id_ in enumerate(results)}

        def rows(ids: Ints) -> list[int]:
            return [row_of[id_] for id_ in ids.tolist() if id_ in row_of]

        def spelt(names: Collection[str]) -> list[str]:
            found = {
                name: Classes(project).find(name) for name in ([names] if isinstance(names, str) else names)
            }
            return [info.name if info else name for name, info in found.items()]

        background = project.contents.background
        request = ExportRequest(
            list(results.values()),
            self._numbered_classes(),
            path,
            format,
            options.include,
            options.validation,
            options.seed,
            selected=None if options.images is None else rows(Labelling(project).ids(options.images)),
            only_classes=spelt(options.classes),
            skip_classes=spelt(options.skip_classes),
            heat=self._heat_maps(list(results)) if FORMATS[format].of_heat else None,
            background="" if background is None else project.decisions.class_names[background],
            efforts=project.contents.efforts if FORMATS[format].of_cameras else (),
            independence=options.independence,
            about=self.description(),
            people=project.contents.people_names,
            private=() if options.people else project.presenter.private(results),
        )
        if not compares:
            return request
        lists_all = FORMATS[format].lists_all
        wanted = [id_ for id_, result in results.items() if lists_all or request.counts_as_labelled(result)]
        among = np.array(wanted, int)
        groups = list(map(rows, (yield from Review.duplicates(among).steps(project))))
        scenes = [rows(among[each]) for each in members(project.contents.scenes[among]) if len(each) > 1]
        return replace(request, alike=groups + scenes, duplicates=groups if options.unique else [])


def _heat_at(
    read: Callable[[int], Floats | None], ids: list[int], regions: list[Region], index: int
) -> tuple[Floats, Region] | None:
    heat = read(ids[index])
    return None if heat is None else (heat, regions[index])
