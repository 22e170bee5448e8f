"""A session's side of exports."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from fsosr.arrays import Floats, Ints
from fsosr.errors import UserError
from fsosr.exchange.export import ExportRequest, check_destination, export, preview
from fsosr.exchange.registry import FORMATS, VALIDATION_SHARE
from fsosr.exchange.reports import ExportReport
from fsosr.images.region import WHOLE, Region
from fsosr.progress import Steps, hand_over
from fsosr.scenes.partitions import members
from fsosr.session.operations.classes import Classes
from fsosr.session.operations.labelling import Items, Labelling
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.operations.recogniser_export import export_recogniser, preview_recogniser
from fsosr.session.operations.review import Review
from fsosr.session.operations.upkeep import Upkeep
from fsosr.session.storage.places import PathName


@dataclass(frozen=True, eq=False)
class Scope:
    """What an export is narrowed to."""

    images: Items | None = None
    classes: Collection[str] = ()
    skip_classes: Collection[str] = ()
    unique: bool = False
    """Of each group of duplicates, keep one image for each label."""


EVERYTHING = Scope()


class Exchange(Operations):
    @operation(writes=False, uses_suggestions=True)
    def preview(
        self, format: str, include: str = "confirmed", scope: Scope = EVERYTHING
    ) -> Steps[ExportReport]:
        """The counts that an export would give."""
        if format in FORMATS and FORMATS[format].of_recogniser:
            return preview_recogniser(self._project)
        request = ExportRequest([], self._numbered_classes(), Path(), format, include)
        return preview((yield from self._filled(request, scope, scope.unique)))

    @operation(writes=False, repeatable=False)
    def export(
        self,
        destination: PathName,
        format: str,
        include: str = "confirmed",
        validation: float = VALIDATION_SHARE,
        seed: int = 0,
        scope: Scope = EVERYTHING,
        as_shown: bool = False,
    ) -> Steps[ExportReport]:
        """Write the labelled set, whole or not at all. `as_shown` does not wait for a pending fit."""
        project, path = self._project, Path(destination).absolute()
        check_destination(path, format)
        # So that no label goes out with another picture.
        yield from Upkeep.check_files().steps(project)
        if FORMATS[format].of_recogniser:
            if scope.images is not None or scope.classes or scope.skip_classes or scope.unique:
                raise UserError("The recogniser is exported whole; choose no images or classes for it.")
            return (yield from export_recogniser(project, path, as_shown))
        yield from project.checks.fill_captures(project.contents.shown)
        compares = scope.unique or FORMATS[format].splits
        # The user's own labels need no backbone and no cache.
        if compares or include == "all" or FORMATS[format].lists_all or FORMATS[format].of_subjects:
            yield from (Upkeep.catch_up() if as_shown else Upkeep.settle()).steps(project)
            yield from project.recognition.refresh()
        request = ExportRequest([], self._numbered_classes(), path, format, include, validation, seed)
        request = yield from self._filled(request, scope, compares)
        return (yield from hand_over(partial(export, request)))

    def _numbered_classes(self) -> list[str]:
        """A class's number is its id, which no other class ever gets."""
        names = self._project.decisions.class_names
        return [names.get(id_, "") for id_ in range(max(names, default=-1) + 1)]

    def _heat_maps(self, ids: list[int]) -> Callable[[int], tuple[Floats, Region] | None]:
        project = self._project
        if not project.presenter.snapshot().look.close:
            raise UserError("Heat maps come from the close look; set the look to close first.")
        regions = [project.catalogue.region(id_) or WHOLE for id_ in ids]
        return partial(_heat_at, project.looker.heat(np.array(ids, int)), ids, regions)

    def _filled(self, request: ExportRequest, scope: Scope, compares: bool) -> Steps[ExportRequest]:
        """The request with the results as they are now, its scope and, if it `compares`, the look-alikes."""
        project, results = self._project, self._project.presenter.results()
        row_of = {id_: row for row, id_ in enumerate(results)}

        def rows(ids: Ints) -> list[int]:
            return [row_of[id_] for id_ in ids.tolist() if id_ in row_of]

        def spelt(names: Collection[str]) -> list[str]:
            found = {
                name: Classes(project).find(name) for name in ([names] if isinstance(names, str) else names)
            }
            return [info.name if info else name for name, info in found.items()]

        request = replace(
            request,
            results=list(results.values()),
            selected=None if scope.images is None else rows(Labelling(project).ids(scope.images)),
            only_classes=spelt(scope.classes),
            skip_classes=spelt(scope.skip_classes),
        )
        if FORMATS[request.format].of_heat:
            request = replace(request, heat=self._heat_maps(list(results)))
        if not compares:
            return request
        lists_all = FORMATS[request.format].lists_all
        among = [id_ for id_, result in results.items() if lists_all or request.counts_as_labelled(result)]
        groups = list(map(rows, (yield from Review.duplicates(np.array(among, int)).steps(project))))
        scenes = np.array(among, int)
        alike = [
            *groups,
            *(rows(scenes[each]) for each in members(project.contents.scenes[scenes]) if len(each) > 1),
        ]
        return replace(request, alike=alike, duplicates=groups if scope.unique else [])


def _heat_at(
    read: Callable[[int], Floats | None], ids: list[int], regions: list[Region], index: int
) -> tuple[Floats, Region] | None:
    heat = read(ids[index])
    return None if heat is None else (heat, regions[index])
