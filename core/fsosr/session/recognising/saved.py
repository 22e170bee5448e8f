"""The recogniser as the session file keeps it: the live one, and each frozen one under a name of its own."""

from collections.abc import Callable
from dataclasses import replace
from uuid import uuid4

from fsosr.arrays import Arrays
from fsosr.detectors.patch_distance import PatchBank
from fsosr.detectors.subject import BackgroundModel
from fsosr.features.space import FeatureSpace
from fsosr.images.region import Region
from fsosr.scoring.blank_filter import BlankFilter, Support
from fsosr.scoring.graph import Graph
from fsosr.scoring.judge import Judge
from fsosr.scoring.scorer import RecordedMethod, Scorer
from fsosr.session.recognising.model import Model
from fsosr.session.recognising.state import Learnt
from fsosr.session.storage.bundles import Bundle, Bundles

LIVE = ""
_FROZEN = "frozen"
_RECOGNISER_FIELDS = "threshold", "usually_flagged", "uses_sizes", "background"


class SavedRecognisers:
    """Each has three bundles, because its model and its background model are large and seldom change."""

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
        if background := found.get(f"{name}finder"):
            learnt = replace(learnt, background_model=_read_background(*background))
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
        if learnt.background_model is not (self._live and self._live.background_model):
            changed["finder"] = _background_bundle(learnt.background_model)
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
            f"{name}finder": _background_bundle(learnt.background_model),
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
    if model.recorded:
        return about, {f"recorded.{name}": graph.as_array() for name, graph in model.recorded.graphs.items()}
    return about, model.weights or {}


def _read_model(about: dict, weights: Arrays) -> Model:
    graphs = {name: Graph(array.tobytes()) for name, array in _part(weights, "recorded.").items()}
    return Model(
        name=about["method"],
        settings=about["settings"],
        backbone=about["backbone"],
        space=FeatureSpace.parse(about["space"]),
        negatives=about["negatives"],
        fingerprint=about["fingerprint"],
        weights={} if graphs else weights,
        second=FeatureSpace.parse(about["second"]) if about.get("second") else None,
        recorded=RecordedMethod(graphs) if graphs else None,
    )


def _recogniser_bundle(learnt: Learnt) -> Bundle | None:
    if (recogniser := learnt.recogniser) is None:
        return None
    about = {name: getattr(learnt, name) for name in ("region", "taught_on", "scenes", "by_name")}
    about |= {name: getattr(recogniser, name) for name in (*_RECOGNISER_FIELDS, "support")}
    arrays, judge = {"classes": recogniser.classes} | _named("memory.", recogniser.memory), recogniser.judge
    if isinstance(judge, Graph):
        return about, arrays | {"judge": judge.as_array()}
    if isinstance(judge.blank_filter, BlankFilter):
        arrays |= _named("blank_filter.", vars(judge.blank_filter))
    return about, arrays | _named("calibration.", judge.calibration)


def _read_recogniser(model: Model, about: dict, arrays: Arrays) -> Learnt:
    classes, background, pools_events = arrays["classes"], about["background"], model.space.of_crops
    if "judge" in arrays:
        judge: Judge | Graph = Graph(arrays["judge"].tobytes())
    else:
        blank_filter = None if background is None else BlankFilter(**_part(arrays, "blank_filter."))
        judge = Judge(_part(arrays, "calibration."), blank_filter, classes == background, pools_events)
    recogniser = Scorer(
        method=model.method,
        weights=model.weights or {},
        memory=_part(arrays, "memory."),
        judge=judge,
        classes=classes,
        support=Support(*about["support"]),
        pools_events=pools_events,
        **{name: about[name] for name in _RECOGNISER_FIELDS},
    )
    region, by_name = about["region"] and Region(*about["region"]), tuple(about["by_name"])
    return Learnt(model, recogniser, region, about["taught_on"], about["scenes"], by_name=by_name)


def _background_bundle(model: BackgroundModel | None) -> Bundle | None:
    if model is None:
        return None
    about = {"moves": model.moves, "space": model.space.key, "usual": model.usual, "images": model.images}
    about |= {"small": model.small, "shades": model.shades, "finds_still": model.finds_still}
    about |= {"skips_bars": model.skips_bars, "is_steady": model.is_steady, "saw_batch": model.saw_batch}
    arrays: Arrays = {"background": model.background_examples, "subjects": model.subject_examples}
    if bank := model.bank:
        arrays |= bank._asdict()
    return about, arrays


def _read_background(about: dict, arrays: Arrays) -> BackgroundModel:
    bank = None
    if "patches" in arrays:
        bank = PatchBank(**{name: arrays[name] for name in PatchBank._fields if name in arrays})
    return BackgroundModel(
        moves=about["moves"],
        bank=bank,
        space=FeatureSpace.parse(about["space"]),
        usual=about["usual"],
        background_examples=arrays["background"],
        subject_examples=arrays["subjects"],
        images=about["images"],
        small=about["small"],
        shades=tuple(about["shades"]),
        finds_still=about["finds_still"],
        skips_bars=about["skips_bars"],
        is_steady=about.get("is_steady", False),
        saw_batch=about.get("saw_batch", False),
    )


def _named(start: str, arrays: Arrays) -> Arrays:
    return {start + name: array for name, array in arrays.items()}


def _part(arrays: Arrays, start: str) -> Arrays:
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}
