"""Few-shot open-set recognition: the engine behind fsgui."""

from typing import TYPE_CHECKING

from fsosr.errors import Cancelled, UserError

if TYPE_CHECKING:
    from fsosr.session.session import Session

__all__ = ["Cancelled", "Session", "UserError"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that `fsgui --help` and the window's process do not load the engine.
    if name == "Session":
        from fsosr.session.session import Session

        return Session
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
