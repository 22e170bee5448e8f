"""The steps that bring an older session file up to today's format."""

from collections.abc import Callable

from sqlalchemy import Connection

from fsosr.session.storage.migrations import format_2, format_3

STEPS: list[Callable[[Connection], None]] = [format_2.migrate, format_3.migrate]
"""The first step turns format 1 into format 2, and so on. All that a file needs run in one transaction."""


def current_format() -> int:
    return len(STEPS) + 1


def migrate(connection: Connection, found: int) -> None:
    """Bring a file of the format `found` up to date."""
    for step in STEPS[found - 1 :]:
        step(connection)
    connection.exec_driver_sql(f"PRAGMA user_version = {current_format()}")
