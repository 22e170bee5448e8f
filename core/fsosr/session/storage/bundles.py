"""Named sets of arrays in the session file, as safetensors: loading them runs no code."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save
from sqlalchemy import select

from fsosr.arrays import Arrays
from fsosr.errors import UserError
from fsosr.session.storage.database import Database
from fsosr.session.storage.tables import bundles, put_rows

Bundle = tuple[dict[str, Any], Arrays]
"""A description that is saved as JSON, and the arrays that it describes."""


class Bundles:
    def __init__(self, database: Database) -> None:
        self._database, self.read_only = database, database.read_only

    def names(self) -> list[str]:
        with self._database.reading() as connection:
            return list(connection.execute(select(bundles.c.name)).scalars())

    def load(self, *names: str) -> dict[str, Bundle]:
        """Read these bundles in one transaction. A name that has no bundle is left out."""
        with self._database.reading() as connection:
            rows = connection.execute(bundles.select().where(bundles.c.name.in_(names))).all()
        try:
            return {row.name: (row.about, load(row.safetensors)) for row in rows}
        except SafetensorError as error:
            name = self._database.path.name
            raise UserError(f"{name} is damaged ({error}); restore it from a copy.") from error

    def save(self, named: Mapping[str, Bundle | None]) -> None:
        """Save these bundles in one transaction. A name that is given with None loses its bundle."""
        rows = [
            {"name": name, "about": bundle[0], "safetensors": _packed(bundle[1])}
            for name, bundle in named.items()
            if bundle
        ]
        with self._database.writing() as connection:
            connection.execute(bundles.delete().where(bundles.c.name.in_(named)))
            put_rows(connection, bundles, rows)


def _packed(arrays: Arrays) -> bytes:
    return save({name: np.asarray(array, order="C") for name, array in arrays.items()})
