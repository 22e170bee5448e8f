"""The methods by name. They are imported on first use, because most of them load torch."""

import json
import math
from inspect import signature
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from fsosr.errors import UserError

if TYPE_CHECKING:
    from fsosr.methods.method import Method
_WANTED = {bool: "true or false", int: "a whole number from 0", float: "a number from 0"}


class MethodEntry(NamedTuple):
    location: str
    summary: str


METHODS = {
    "auto": MethodEntry("auto:Auto", "Also learns from the unlabelled images. The best all-round choice."),
    "prototype": MethodEntry(
        "prototype:Prototype", "Compares with each class's average. Simple and instant."
    ),
    "fdol": MethodEntry("fdol:Fdol", "Separates an object from its surroundings. For cluttered pictures."),
    "mask-graph": MethodEntry(
        "mask_graph:MaskGraph", "Links similar images. For classes with a few odd examples."
    ),
    "icor": MethodEntry("icor:Icor", "One detector per class, which retraining improves. For many unknowns."),
    "pmal": MethodEntry("pmal:Pmal", "Keeps several typical images per class. For classes with many looks."),
    "gcr": MethodEntry("gcr:Gcr", "Balances classes with many examples against classes with very few."),
}
DEFAULT_METHOD = "auto"
STAND_IN_METHOD = "prototype"
"""It needs no fit, so it answers until the chosen method has had one."""
RETRAINED_METHOD = "icor"
"""The method whose weights adaptive retraining makes."""
BASELINES = {"protonet": MethodEntry("protonet:ProtoNet", "Trains an encoder for nearest class means.")}
"""For training and evaluation only."""


def create_method(name: str, **settings: object) -> "Method":
    """The method of that name; `settings` are its switches."""
    entry = (METHODS | BASELINES).get(name)
    if entry is None:
        raise UserError(f"There is no method called {name!r}; choose one of {', '.join(METHODS)}.")
    constructor = resolve_name(f"fsosr.methods.{entry.location}")
    if foreign := settings.keys() - signature(constructor).parameters.keys():
        raise UserError(f"In this version {name} has no switch “{min(foreign)}”; train the checkpoint again.")
    method: Method = constructor(**settings)
    return method


def parse_method(text: str) -> tuple[str, dict[str, Any]]:
    """The name and settings in `fdol:decoupler=ca,mu=0`. A switch is a keyword of the constructor."""
    name, _, switches = text.partition(":")
    keywords = signature(type(create_method(name))).parameters
    settings = {}
    for switch in filter(None, switches.split(",")):
        key, _, value = switch.partition("=")
        if key not in keywords:
            advice = f"choose from {', '.join(keywords)}" if keywords else "give its name alone"
            raise UserError(f"{name} has no switch “{key}”; {advice}.")
        settings[key] = _typed(key, value, type(keywords[key].default))
    return name, settings


def _typed(key: str, text: str, kind: type) -> Any:
    if kind not in _WANTED:
        return text
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    if not (type(value) is kind or (kind, type(value)) == (float, int)) or not 0 <= value < math.inf:
        raise UserError(f"The switch {key} cannot be “{text}”; give {_WANTED[kind]}.")
    return value
