"""The passes over a session's items, in the order in which they run."""

import numpy as np

from fsosr.arrays import Ints
from fsosr.progress import Steps, until_changed
from fsosr.session.extracting.close_look import CloseLookPass
from fsosr.session.extracting.finding import FindingPass
from fsosr.session.extracting.vision_language import VisionLanguagePass
from fsosr.session.intake.file_checks import FileChecks
from fsosr.session.recognising.recognition import Recognition
from fsosr.session.storage.bundles import Bundles
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.feature_store import FeatureStore


class Passes:
    """Objects are found and items read first. Then come the close look and the vision-language model.

    Each pass can say how far it is `behind`, and can `catch_up`. A new pass is added to those two methods.
    """

    def __init__(
        self,
        bundles: Bundles,
        contents: Contents,
        features: FeatureStore,
        recognition: Recognition,
        checks: FileChecks,
    ) -> None:
        self._contents, self._recognition, self._checks = contents, recognition, checks
        self.finding = FindingPass(bundles, contents, features, recognition)
        self.close_look = CloseLookPass(contents, features, recognition)
        self.vision_language = VisionLanguagePass(contents, features, recognition)

    def behind(self) -> int:
        """How many items the first unfinished pass has yet to do."""
        needs = self._recognition.needs
        unread = self._checks.behind(needs.items, needs.requests())
        return unread or self.finding.behind() or self.close_look.behind() or self.vision_language.behind()

    def catch_up(self) -> Steps[None]:
        yield from self._backbone_passes()
        yield from self.vision_language.catch_up(self._backbone_passes)

    def provide(self, items: Ints, patches: bool) -> Steps[None]:
        """Make what these items lack of the features that the recogniser works on."""
        request = self._recognition.needs.request(patches)
        wanted = np.isin(np.arange(len(self._contents.catalogue)), items)
        if request.space.of_crops:
            return self.close_look.fill(wanted, request)
        return self._checks.fill(wanted, [request])

    def _backbone_passes(self) -> Steps[None]:
        yield from self._checks.check(self._recognition.needs.requests(), self._checks.unchecked)
        filled = np.empty(0, bool)
        # Boxes may be drawn or imported meanwhile.
        while not np.array_equal(filled, self._recognition.needs.items) or self.finding.behind():
            yield from self._find_objects()
            filled = self._recognition.needs.items
            yield from self._checks.fill(filled, self._recognition.needs.requests())
            yield from self.close_look.catch_up()

    def _find_objects(self) -> Steps[None]:
        """Proposals are read a few images at a time, and a new box never waits for that."""
        while self._contents.proposals.is_on:
            request = self.finding.request
            has_found = yield from self.finding.do_some()
            if self.finding.request == request:
                needs = self._recognition.needs
                reading = self._checks.fill(needs.items, needs.requests())
                yield from until_changed(lambda: self.finding.request, reading)
            if not (has_found or self.finding.behind()):
                return
