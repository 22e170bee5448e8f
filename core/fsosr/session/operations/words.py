"""What the second network's words allow: classes from their names, and search by a phrase."""

from collections.abc import Iterable, Mapping

import numpy as np

from fsosr.arrays import Floats, Ints, without_repeats
from fsosr.errors import UserError
from fsosr.features.phrases import caption, has_words
from fsosr.features.second import DOWNLOAD_MB, SECOND, THOROUGH
from fsosr.methods.method import classes_in
from fsosr.progress import Steps, in_steps
from fsosr.session.editing.classes import ClassNames
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.snapshot import ClassInfo
from fsosr.wording import spellings

_MOST_OFFERED = 3
_GROUP_SAMPLE, _FOLDER_SAMPLE = 200, 1000
_CENTRING = 0.5
"""Some names fit every image rather well, so this share of a name's mean fit in the folder is subtracted."""


class Words(Operations):
    @operation(writes=True)
    def add_second(self) -> Steps[None]:
        """Join the second network to the session's backbone. It is downloaded if it is not here."""
        if not self._project.recognition.recipe.has_second:
            yield from self.prepare()
            self._project.decisions.change("add the second network", settings={"second": True})

    @operation(writes=True)
    def add_names(self, names: Mapping[str, str] | Iterable[str]) -> Steps[list[str]]:
        """Add classes, each with a description if they come as a mapping, and the second network.

        A class that is there keeps its description unless it is given one. Returns the names that mean
        nothing to the network and have no examples either.
        """
        names = [names] if isinstance(names, str) else names
        descriptions = names if isinstance(names, Mapping) else dict.fromkeys(names, "")
        project = self._project
        if not list(map(ClassNames(project.decisions).provide, descriptions)):
            raise UserError("There are no names; give one class on each line.")
        if not (recipe := project.recognition.recipe).method.joins_second:
            raise UserError(f"The method {recipe.name} cannot start from names; use the method auto.")
        yield from self.prepare()
        classes = ClassNames(project.decisions)
        ids = {name: classes.provide(name) for name in descriptions}
        for name, description in descriptions.items():
            if description.strip() and (info := classes.find(name)):
                classes.put(info._replace(description=description.strip()))
        project.decisions.change("add names", classes.changed, settings={"second": True})
        usable = {*project.recognition.meanings.captions, *classes_in(project.contents.labels()).tolist()}
        return [name for name, id_ in ids.items() if id_ not in usable]

    @operation(writes=False)
    def fits(self, phrase: str) -> Steps[tuple[Ints, Floats]]:
        """The items that the second network has read, ascending, and how well the phrase fits each."""
        if self._project.passes.vision_language.request is None:
            raise UserError(
                f"No file name contains “{phrase}”, and searching by what images show needs the second "
                f"network, a download of {DOWNLOAD_MB} MB; scan once with --backbone {THOROUGH}."
            )
        meanings = yield from self._project.recognition.meanings.of([caption(phrase)])
        ids = self._read_items()
        return ids, (yield from self._cosines(ids, meanings))[:, 0]

    @operation(writes=False)
    def search(self, text: str, count: int) -> Steps[Ints]:
        """One item for each image found: first by its path, in alphabetical order, then by what it shows."""
        project, text = self._project, text.strip()
        if not text:
            raise UserError("There is nothing to search for; give a phrase, or a part of a file name.")
        ids, wanted = np.flatnonzero(project.contents.shown & ~project.catalogue.missing), spellings(text)
        paths = ((project.catalogue.file_of(item).relative, item) for item in self._once(ids).tolist())
        found = {(path, item) for path, item in paths for each in wanted if each in path.casefold()}
        named = np.array([item for _, item in sorted(found)], int)
        if (
            len(named) >= count
            or not has_words(text)
            or (len(named) and not project.passes.vision_language.request)
        ):
            return named[:count]
        read, fits = yield from Words.fits(text).steps(project)
        ranked = read[np.argsort(-fits, kind="stable")]
        return self._once(np.concatenate([named, ranked[np.isin(ranked, ids)]]))[:count]

    @operation(writes=False)
    def names_for(self, items: Ints) -> Steps[list[ClassInfo]]:
        """The classes without examples that fit these images better than a meaningless name, best first."""
        project = self._project
        names = project.recognition.meanings.names() if project.passes.vision_language.request else None
        folder = self._read_items()
        group = np.intersect1d(items, folder)[:_GROUP_SAMPLE]
        if names is None or not len(group):
            return []
        unused = ~np.isin(names.classes, classes_in(project.contents.labels()))
        folder = folder[:: len(folder) // _FOLDER_SAMPLE + 1]
        meanings = np.vstack([names.meanings[unused], names.blank])
        cosines = yield from self._cosines(np.concatenate([group, folder]), meanings)
        fits = cosines[: len(group)].mean(axis=0) - _CENTRING * cosines[len(group) :].mean(axis=0)
        order = np.argsort(-fits[:-1])[: np.count_nonzero(fits > fits[-1])]
        best, infos = names.classes[unused][order].tolist(), project.decisions.classes
        return [infos[id_] for id_ in best[:_MOST_OFFERED] if id_ in infos]

    def prepare(self) -> Steps[None]:
        """Download and convert the image and text encoders first, so that a failure changes nothing."""
        project = self._project
        project.recognition.refuse_if_frozen()
        for half in (project.features.extractor(SECOND), project.recognition.meanings.encoder):
            yield from in_steps("Loading the second network", half.prepare)

    def _once(self, items: Ints) -> Ints:
        """The first of each image's items, in their order."""
        return without_repeats(items, self._project.catalogue.image_ids[items])

    def _read_items(self) -> Ints:
        project, second = self._project, self._project.recognition.recipe.second
        space = second.space if project.passes.vision_language.request else None
        return np.flatnonzero(
            project.contents.shown & second.read(project.recognition.needs.space_to_answer(), space)
        )

    def _cosines(self, items: Ints, meanings: Floats) -> Steps[Floats]:
        index = self._project.search_index
        yield from index.load(items, self._project.recognition.needs.space_to_answer())
        return index.cosines(items, meanings)
