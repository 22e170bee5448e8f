"""A list of classes as people write it: one on each line, as `name` or `name: a description`."""

from pathlib import Path

from fsosr.errors import UserError


def parse_names(text: str) -> dict[str, str]:
    """Each name's description, or "". Cells pasted from a spreadsheet count as a name and its description."""
    names: dict[str, str] = {}
    for number, line in enumerate(text.splitlines(), start=1):
        name, _, description = (part.strip() for part in line.replace("\t", ":", 1).partition(":"))
        if description and not name:
            raise UserError(f"Line {number} has a description but no name; write it as “name: description”.")
        if name:
            names[name] = description or names.get(name, "")
    return names


def read_names(file: Path) -> dict[str, str]:
    from fsosr.exchange.documents import read_text

    return parse_names(read_text(file, "save it as plain text, with one class on each line")[0])
