"""A method with its switches, as a user types it: `fdol:decoupler=ca,mu=0`."""

import inspect
import json
import math
from typing import Any

from fsosr.errors import UserError
from fsosr.methods.registry import create_method

_WANTED = {bool: "true or false", int: "a whole number from 0", float: "a number from 0"}


def parse_method(text: str) -> tuple[str, dict[str, Any]]:
    """The method's name and settings. Each switch is a keyword of its constructor, of its default's type."""
    name, _, switches = text.partition(":")
    keywords = inspect.signature(type(create_method(name))).parameters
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
