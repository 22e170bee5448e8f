"""The tunings of the backbone that a session file holds, by name."""

from collections.abc import Callable

from fsosr.errors import UserError
from fsosr.features.tuning import Tuning
from fsosr.session.storage.bundles import Bundle, Bundles

_PREFIX = "tuning "


class Tunings:
    def __init__(self, bundles: Bundles) -> None:
        self._bundles = bundles

    def load(self, name: str) -> Tuning:
        if not (found := self._bundles.load(_PREFIX + name)):
            raise UserError("The session file has lost its tuned weights; roll back the retraining.")
        about, arrays = found[_PREFIX + name]
        return Tuning(arrays["updates"], about["folds"])

    def save(self, tuning: Tuning, is_needed: Callable[[str], bool]) -> None:
        """Earlier ones go once they are not needed."""
        earlier = [name for name in self._bundles.names() if name.startswith(_PREFIX)]
        changed: dict[str, Bundle | None] = {
            name: None for name in earlier if not is_needed(name.removeprefix(_PREFIX))
        }
        changed[_PREFIX + tuning.name] = {"folds": tuning.folds}, {"updates": tuning.updates}
        self._bundles.save(changed)
