"""A table with a row for each box: our own `objects` export, or another tool's."""

from collections.abc import Callable, Sequence
from pathlib import Path

from fsosr.errors import UserError
from fsosr.exchange.boxes.annotations import (
    REJECTED,
    UNKNOWN_SIZE,
    Annotated,
    Annotations,
    Box,
    around,
    centre_and_size,
    corner_and_size,
    settle_units,
)
from fsosr.exchange.csv_table import THOUSANDS
from fsosr.exchange.importing.class_names import ClassNames
from fsosr.exchange.importing.entries import EntryReader, Fault
from fsosr.exchange.importing.sources import read_table
from fsosr.exchange.importing.table import ColumnChoice, choose_columns, plain, trimmed
from fsosr.exchange.mapping import Originals, Record
from fsosr.labels import Answer, Rank
from fsosr.results import Edges

_SHAPES: dict[str, Callable[[Sequence[float]], Edges]] = {
    "xmin ymin xmax ymax": around,
    "x1 y1 x2 y2": around,
    "left top right bottom": around,
    "bboxleft bboxtop bboxright bboxbottom": around,
    "xcenter ycenter width height": centre_and_size,
    "xcentre ycentre width height": centre_and_size,
    "cx cy w h": centre_and_size,
    "bboxx bboxy bboxwidth bboxheight": corner_and_size,
    "left top width height": corner_and_size,
    "x y w h": corner_and_size,
    "x y width height": corner_and_size,
}
"""The headings of a box's four columns, in the form that `plain` gives."""
_SIZES = "imagewidth imageheight", "filewidth fileheight", "width height"
_SCORES = "detectorconfidence", "detectionconfidence", "score", "confidence", "conf"


def read_box_table(file: Path, found: Annotations) -> None:
    """A row with a path and no box lists an image without objects."""
    table, names = read_table(file, ColumnChoice()), ClassNames([])
    at = {plain(heading): column for column, heading in enumerate(table.headings)}
    shape = next((each for each in _SHAPES if set(each.split()) <= at.keys()), "")
    columns = choose_columns(table, ColumnChoice(), names, ())
    if not shape or columns.path is None:
        raise UserError(
            f"{file} is not a table of boxes; give it the columns path, xmin, ymin, xmax and ymax."
        )
    sizes = next((each.split() for each in _SIZES if set(each.split()) <= at.keys() - set(shape.split())), [])
    is_ours = {"object", "box", "bestclass"} <= at.keys()
    score = next((at[name] for name in _SCORES if name in at), None)
    if not is_ours:
        _refuse_unclear_numbers(
            file, [cell for name in shape.split() + sizes for cell in table.sample(at[name])]
        )
    reader, images = EntryReader(table, columns, names, Originals()), dict[str, Annotated]()
    found.notes += table.notes
    if shape.startswith("x y ") and not is_ours:
        found.notes.append("The columns x and y are taken for each box's top left corner.")
    for line, cells in table.rows:
        for entry in reader.entries_in(line, cells):
            if not (image := images.get(entry.path)):
                image = images[entry.path] = found.add(entry.path, size=None if is_ours else UNKNOWN_SIZE)
                if is_ours:
                    image.record = Record(
                        finished="finished" not in at or cells[at["finished"]].upper() == "TRUE"
                    )
            if not any(values := [trimmed(cells[at[name]]) for name in shape.split()]):
                continue
            if isinstance(entry.answer, Fault):
                found.unused["labels that cannot be used"] += 1
            with found.one_box(image):
                if sizes:
                    image.size = _number(cells[at[sizes[0]]] or "0"), _number(cells[at[sizes[1]]] or "0")
                chance = _number(cells[score]) if score is not None and trimmed(cells[score]) else None
                rank, label = entry.answer if isinstance(entry.answer, Answer) else (Rank.SUGGESTED, "")
                if chance is not None and columns.status is None:
                    rank = Rank.SUGGESTED
                category = label or (REJECTED if isinstance(entry.answer, Answer) else "")
                edges = entry.box or _SHAPES[shape]([*map(_number, values)])
                image.boxes.append(Box(edges, category, rank, chance, entry.fields))
    settle_units(list(images.values()))


def _number(cell: str) -> float:
    return float("".join(trimmed(cell).split()).replace(",", "."))


def _refuse_unclear_numbers(file: Path, cells: list[str]) -> None:
    """Either sign may mark decimals or thousands. Only the other numbers of the table can tell."""
    for sign, other in (",", "."), (".", ","):
        marked = [cell for cell in cells if sign in cell]
        # Numbers that are written with three decimals all have them.
        is_unclear = all(map(THOUSANDS.fullmatch, marked)) and len(marked) < sum(map(bool, cells))
        if marked and (is_unclear or any(other in cell for cell in marked)):
            raise UserError(
                f"In {file}, the “{sign}” in {marked[0]} may mark thousands or decimals; "
                "save the numbers with no mark for thousands, and with two decimals."
            )
