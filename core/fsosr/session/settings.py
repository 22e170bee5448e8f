"""The user's choices about how a session recognises. Each is one undoable step."""

from pathlib import Path

from fsosr.errors import UserError
from fsosr.features.choice import choose_backbone
from fsosr.features.trained import is_checkpoint, read_record
from fsosr.methods.registry import METHODS
from fsosr.progress import Steps, in_steps
from fsosr.session.recognising.recognition import Recognition
from fsosr.session.recognising.supply import Supply
from fsosr.session.storage.ledger import Ledger


class Settings:
    def __init__(self, ledger: Ledger, supply: Supply, recognition: Recognition) -> None:
        self._ledger, self._supply, self._recognition = ledger, supply, recognition

    def use_method(self, name: str) -> None:
        """Switch the method. The present results stay in use until it is fitted."""
        if name not in METHODS:
            raise UserError(f"There is no method called {name!r}; choose one of {', '.join(METHODS)}.")
        if name != self._recognition.planner.name:
            self._recognition.refuse_if_frozen()
            self._recognition.refuse_if_examples_are_gone(name)
            # A threshold that the user set is on the old method's scale.
            self._ledger.change(f"use the method {name}", settings={"method": name, "threshold": None})

    def use_backbone(self, name: str) -> Steps[None]:
        """Switch the backbone, once it has shown that it loads."""
        name = choose_backbone(name).path or name
        if name != self._supply.backbone:
            self._recognition.refuse_if_frozen()
            yield from in_steps("Loading the backbone", self._supply.extractor_for(name).prepare)
            settings = {"backbone": name, "threshold": None}
            if is_checkpoint(Path(name)) and (method := read_record(Path(name)).method) in METHODS:
                settings["method"] = method
            self._ledger.change(f"use the backbone {Path(name).name}", settings=settings)

    def set_threshold(self, value: float | None) -> None:
        """Call an image unknown above this unknown score, or let the recogniser choose again with None."""
        if value is not None and not 0 <= value <= 1:
            raise UserError(f"A threshold is from 0 to 1, not {value}.")
        self._ledger.change(
            "set the threshold", settings={"threshold": None if value is None else float(value)}
        )

    def freeze(self, frozen: bool = True) -> None:
        """Stop the recogniser from learning, so that new images and labels shift no suggestion; or go on."""
        if frozen:
            if self._recognition.judgement().recogniser is None:
                raise UserError("There is no recogniser to freeze yet; add some examples first.")
            if self._recognition.model.name != self._recognition.planner.name:
                raise UserError("The method is still being fitted; freeze it once that is done.")
            self._recognition.save()
        self._ledger.change("freeze" if frozen else "unfreeze", settings={"frozen": frozen or None})
