"""The recogniser as the session file keeps it: the live one, and each frozen one under a name of its own."""

from collections.abc import Callable
from dataclasses import replace
from uuid import uuid4

from fsosr.arrays import Arrays
from fsosr.detectors.patch_distance import PatchBank
from fsosr.detectors.subject import BackgroundModel
from fsosr.features.space import FeatureSpace
from fsosr.images.region import Region
from fsosr.methods.recogniser import Recogniser
from fsosr.session.recognising.model import Model
from fsosr.session.recognising.state import Learnt
from fsosr.session.storage.bundles import Bundle, Bundles
from fsosr.subjects.background import Gate

LIVE = ""
_FROZEN = "frozen"


class SavedRecognisers:
    """Each has bundles for its model and its finder, which are large and seldom change, and for the rest."""

    def __init__(self, bundles: Bundles) -> None:
        self._bundles = bundles
        self._live: Learnt | None = None

    def load(self, name: str = LIVE) -> Learnt | None:
        found = self._bundles.load(f"{name}model", f"{name}recogniser", f"{name}finder")
        if f"{name}model" not in found:
            return None
        model = _read_model(*found[f"{name}model"])
        taught = found.get(f"{name}recogniser")
        learnt = _read_recogniser(model, *taught) if taught else Learnt(model)
        if finder := found.get(f"{name}finder"):
            learnt = replace(learnt, finder=_read_finder(*finder))
        if name == LIVE:
            self._live = learnt
        return learnt

    def save(self, learnt: Learnt) -> None:
        """Replace the live one."""
        if self._bundles.read_only or learnt is self._live:
            return
        changed = {"recogniser": _recogniser_bundle(learnt)}
        if self._live is None or learnt.model is not self._live.model:
            changed["model"] = _model_bundle(learnt.model)
        if learnt.finder is not (self._live and self._live.finder):
            changed["finder"] = _finder_bundle(learnt.finder)
        self._bundles.save(changed)
        self._live = learnt

    def freeze(self, learnt: Learnt, is_needed: Callable[[str], bool]) -> str:
        """Keep a recogniser for good, and return its name. Earlier ones go once they are not needed."""
        name = f"{_FROZEN} {uuid4().hex}/"
        earlier = [each for each in self._bundles.names() if each.startswith(_FROZEN)]
        changed: dict[str, Bundle | None] = {
            each: None for each in earlier if not is_needed(each[: each.index("/") + 1])
        }
        changed |= {
            f"{name}model": _model_bundle(learnt.model),
            f"{name}recogniser": _recogniser_bundle(learnt),
            f"{name}finder": _finder_bundle(learnt.finder),
        }
        self._bundles.save(changed)
        return name


def _model_bundle(model: Model) -> Bundle:
    about = {
        "method": model.name,
        "settings": model.settings,
        "backbone": model.backbone,
        "space": model.space.key,
        "negatives": model.negatives,
        "fingerprint": model.fingerprint,
        "second": model.second.key if model.second else "",
    }
    return about, model.weights or {}


def _read_model(about: dict, weights: Arrays) -> Model:
    return Model(
        name=about["method"],
        settings=about["settings"],
        backbone=about["backbone"],
        space=FeatureSpace.parse(about["space"]),
        negatives=about["negatives"],
        fingerprint=about["fingerprint"],
        weights=weights,
        second=FeatureSpace.parse(about["second"]) if about.get("second") else None,
    )


def _recogniser_bundle(learnt: Learnt) -> Bundle | None:
    if (recogniser := learnt.recogniser) is None:
        return None
    arrays: Arrays = {"classes": recogniser.classes}
    arrays |= {f"memory.{name}": array for name, array in recogniser.memory.items()}
    arrays |= {f"calibration.{name}": array for name, array in recogniser.calibration.items()}
    about: dict[str, object] = {
        "region": learnt.region,
        "taught_on": learnt.taught_on,
        "scenes": learnt.scenes,
        "by_name": learnt.by_name,
    }
    if gate := learnt.gate:
        about["background"] = gate.background
        arrays |= {"gate.head": gate.head, "gate.scales": gate.scales}
    return about, arrays


def _read_recogniser(model: Model, about: dict, arrays: Arrays) -> Learnt:
    memory, calibration = _part(arrays, "memory."), _part(arrays, "calibration.")
    recogniser = Recogniser(model.method, model.weights or {}, arrays["classes"], memory, calibration)
    region = about["region"] and Region(*about["region"])
    gate = (
        Gate(about["background"], arrays["gate.head"], arrays["gate.scales"])
        if "background" in about
        else None
    )
    by_name = tuple(about.get("by_name", ()))
    return Learnt(model, recogniser, region, about["taught_on"], about["scenes"], gate, by_name=by_name)


def _finder_bundle(finder: BackgroundModel | None) -> Bundle | None:
    if finder is None:
        return None
    about = {"moves": finder.moves, "space": finder.space.key, "usual": finder.usual, "images": finder.images}
    about["small"] = finder.small
    arrays: Arrays = {"background": finder.background_examples, "subjects": finder.subject_examples}
    if bank := finder.bank:
        arrays |= {"centre": bank.centre, "axes": bank.axes, "patches": bank.patches, "owners": bank.owners}
    return about, arrays


def _read_finder(about: dict, arrays: Arrays) -> BackgroundModel:
    bank = None
    if "patches" in arrays:
        bank = PatchBank(arrays["centre"], arrays["axes"], arrays["patches"], arrays["owners"])
    return BackgroundModel(
        moves=about["moves"],
        bank=bank,
        space=FeatureSpace.parse(about["space"]),
        usual=about["usual"],
        background_examples=arrays["background"],
        subject_examples=arrays["subjects"],
        images=about["images"],
        small=about["small"],
    )


def _part(arrays: Arrays, start: str) -> Arrays:
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}
