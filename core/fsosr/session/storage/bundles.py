"""Named sets of arrays in the session file, as safetensors: loading them runs no code."""

from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from fsosr.arrays import Arrays
from fsosr.errors import UserError
from fsosr.session.storage.database import Database, put_rows
from fsosr.session.storage.tables import bundles


class Bundle(NamedTuple):
    about: dict[str, Any]
    arrays: Arrays


def save_bundle(database: Database, name: str, bundle: Bundle) -> None:
    data = save({key: np.asarray(array, order="C") for key, array in bundle.arrays.items()})
    with database.writing() as connection:
        put_rows(connection, bundles, [{"name": name, "about": bundle.about, "safetensors": data}])


def load_bundle(database: Database, name: str) -> Bundle | None:
    with database.reading() as connection:
        row = connection.execute(bundles.select().where(bundles.c.name == name)).first()
    try:
        return None if row is None else Bundle(row.about, load(row.safetensors))
    except SafetensorError as error:
        raise UserError(f"{database.path.name} is damaged ({error}); restore it from a copy.") from error
