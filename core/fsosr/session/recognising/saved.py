"""The recogniser as the session file keeps it."""

from fsosr.arrays import Arrays
from fsosr.methods.recogniser import Recogniser
from fsosr.session.recognising.model import Model
from fsosr.session.storage.bundles import Bundle, load_bundle, save_bundle
from fsosr.session.storage.database import Database


class Saved:
    """Two bundles: a model's weights, which are large and seldom change, and what it made of the labels."""

    def __init__(self, database: Database) -> None:
        self._database, self.read_only = database, database.read_only
        weights, taught = load_bundle(database, "model"), load_bundle(database, "recogniser")
        self.model = weights and Model(**weights.about, weights=weights.arrays)
        self.recogniser: tuple[str, Recogniser | None] = "", None
        """The fingerprint of its lesson, and the recogniser."""
        if self.model and taught and taught.about["model"] == self.model.fingerprint:
            memory, calibration = _part(taught.arrays, "memory."), _part(taught.arrays, "calibration.")
            self.recogniser = (
                taught.about["lesson"],
                Recogniser(
                    self.model.method, self.model.weights or {}, taught.arrays["classes"], memory, calibration
                ),
            )

    def keep_model(self, model: Model) -> None:
        if self.read_only or model is self.model:
            return
        about = {name: value for name, value in vars(model).items() if name != "weights"}
        save_bundle(self._database, "model", Bundle(about, model.weights or {}))
        self.model, self.recogniser = model, ("", None)

    def keep(self, model: Model, lesson: str, recogniser: Recogniser) -> None:
        self.keep_model(model)
        if self.read_only or lesson == self.recogniser[0]:
            return
        arrays: Arrays = {"classes": recogniser.classes}
        arrays |= {f"memory.{name}": array for name, array in recogniser.memory.items()}
        arrays |= {f"calibration.{name}": array for name, array in recogniser.calibration.items()}
        save_bundle(
            self._database, "recogniser", Bundle({"model": model.fingerprint, "lesson": lesson}, arrays)
        )
        self.recogniser = lesson, recogniser


def _part(arrays: Arrays, start: str) -> Arrays:
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}
