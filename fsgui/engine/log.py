"""The log file that all of the application's processes write to, and errors as sentences."""

import logging
from pathlib import Path

from platformdirs import user_log_path

from fsosr.errors import UserError

MAX_BYTES = 2_000_000


def log_path() -> Path:
    return user_log_path("fsgui", appauthor=False) / "fsgui.log"


def start_logging(*, trim: bool = False) -> None:
    """Append to the log. Only the first process may `trim` it, because the others would lose their file."""
    path = log_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if trim and path.exists() and path.stat().st_size > MAX_BYTES:
            path.replace(path.with_suffix(".old.log"))
        logging.basicConfig(
            filename=path, encoding="utf-8", format="%(asctime)s %(processName)s %(levelname)s %(message)s"
        )
    except OSError:
        logging.basicConfig()
    logging.captureWarnings(True)


def explain(error: BaseException) -> str:
    """Log an error, and put it in a sentence for the user."""
    if isinstance(error, UserError):
        logging.warning("%s", error)
        return str(error)
    logging.error("Unexpected error", exc_info=error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this; close other programs and try again."
    cause = str(error).partition("\n")[0][:200] or type(error).__name__
    return f"That did not work ({cause}). Try again; Help ▸ Open log has the details."
