"""An image's keywords as photo managers keep them: in XMP, inside the file or in a sidecar."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from xml.dom import minidom
from xml.etree.ElementTree import canonicalize
from xml.parsers.expat import ExpatError

from fsosr.images.decode import open_source
from fsosr.images.tags import Tags, tags_of

PARENT = "fsgui"
"""The keyword above the classes, which tells an earlier export's keywords from the user's own."""

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "fsgui": "urn:fsgui:xmp:1/",
}
_FLAT, _LIGHTROOM, _DIGIKAM = "dc:subject", "lr:hierarchicalSubject", "digiKam:TagsList"
_SUGGESTED, _RECORD = "fsgui:Suggested", "fsgui:Record"
_SEPARATORS = {_LIGHTROOM: "|", _DIGIKAM: "/"}
_DEEPEST = 100
"""A deeper document is refused. Searching and writing recurse, and would overflow the stack."""
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}"/></x:xmpmeta>'.encode()


class DamagedXmp(Exception):
    """The text is not XMP, or its file cannot be read."""


class Labels(NamedTuple):
    """All that an export puts in a sidecar."""

    names: tuple[str, ...]
    suggested: tuple[str, ...]
    """Those of the names that were only the recogniser's."""
    record: str
    """The text of a `Record`, if the image needs one."""


class Xmp:
    """An XMP document. A change leaves everything else in it as it was."""

    def __init__(self, text: bytes = _EMPTY) -> None:
        try:
            self._document = minidom.parseString(text)
            self._rdf = self._document.getElementsByTagNameNS(_RDF, "RDF")[0]
        # An encoding that the parser lacks raises LookupError or ValueError.
        except (ExpatError, LookupError, ValueError, RecursionError) as error:
            raise DamagedXmp from error
        if _depth(self._document) > _DEEPEST:
            raise DamagedXmp

    @classmethod
    def read(cls, sidecar: Path) -> "Xmp":
        try:
            return cls(sidecar.read_bytes())
        except OSError as error:
            raise DamagedXmp from error

    def __bytes__(self) -> bytes:
        return self._document.toxml("utf-8")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Xmp) and canonicalize(bytes(self)) == canonicalize(bytes(other))

    @property
    def keywords(self) -> list[tuple[str, ...]]:
        """Each keyword once, with those above it: `("Animals", "fox")`, or `("fox",)` if there are none."""
        paths = [tuple(word.split(_SEPARATORS[_LIGHTROOM])) for word in self._items(_LIGHTROOM)]
        if not paths:
            paths = [tuple(word.split(_SEPARATORS[_DIGIKAM])) for word in self._items(_DIGIKAM)]
        # Only the flat list can hold a class whose name has a separator in it.
        ours = [(PARENT, label) for label in self.labels]
        paths = [path for path in paths if not (ours and path[0] == PARENT)] + ours
        placed = {word for path in paths for word in path}
        return paths + [(word,) for word in self._items(_FLAT) if word not in placed]

    @property
    def labels(self) -> list[str]:
        """The classes that an export put here."""
        tree = self._items(_LIGHTROOM)
        return [word for word in self._items(_FLAT) if _below_parent(word, _LIGHTROOM) in tree]

    @property
    def exported(self) -> Labels:
        return Labels(tuple(self.labels), tuple(self._items(_SUGGESTED)), "".join(self._items(_RECORD)))

    def with_labels(self, labels: Iterable[str], suggested: Iterable[str] = (), record: str = "") -> "Xmp":
        """A copy with these classes in the place of those that an earlier export put here."""
        copy, old, new = Xmp(bytes(self)), self.labels, list(labels)
        copy._replace(_FLAT, old, new)
        copy._replace(_SUGGESTED, list(self._items(_SUGGESTED)), list(suggested))
        copy._replace(_RECORD, list(self._items(_RECORD)), [record] if record else [])
        for tree, separator in _SEPARATORS.items():
            if new and not self._items(tree):
                # digiKam and Immich read only the first list that they find, which must then be complete.
                copy._replace(tree, [], [separator.join(path) for path in self.keywords if path[0] != PARENT])
            copy._replace(tree, *([_below_parent(word, tree) for word in words] for words in (old, new)))
        return copy

    def complete(self, tags: Tags) -> None:
        """Add the keywords and the rating that a file holds outside its XMP."""
        known = self._items(_FLAT)
        self._replace(_FLAT, [], [word for word in tags.keywords if word not in known])
        descriptions = self._rdf.getElementsByTagNameNS(_RDF, "Description")
        is_rated = self._find("xmp:Rating") or any(
            each.hasAttributeNS(_NAMESPACES["xmp"], "Rating") for each in descriptions
        )
        if tags.rating and not is_rated:
            self._add_property("xmp:Rating").appendChild(self._document.createTextNode(str(tags.rating)))

    def _find(self, name: str) -> minidom.Element | None:
        prefix, local = name.split(":")
        return next(iter(self._rdf.getElementsByTagNameNS(_NAMESPACES[prefix], local)), None)

    def _items(self, name: str) -> dict[str, minidom.Element]:
        holder = self._find(name)
        items = holder.getElementsByTagNameNS(_RDF, "li") if holder else ()
        return {item.firstChild.nodeValue or "": item for item in items if item.firstChild}

    def _replace(self, name: str, old: list[str], new: list[str]) -> None:
        for word, item in self._items(name).items():
            if word in (*old, *new) and item.parentNode:
                item.parentNode.removeChild(item)
        for word in new:
            holder = self._find(name) or self._add_property(name)
            lists = holder.getElementsByTagNameNS(_RDF, "*")
            words = lists[0] if lists else self._add(holder, "Seq" if name == _DIGIKAM else "Bag")
            self._add(words, "li").appendChild(self._document.createTextNode(word))

    def _add_property(self, name: str) -> minidom.Element:
        descriptions = self._rdf.getElementsByTagNameNS(_RDF, "Description")
        if descriptions:
            description = descriptions[0]
        else:
            description = self._add(self._rdf, "Description")
            description.setAttribute(f"{self._rdf.prefix}:about", "")
        prefix = name.partition(":")[0]
        description.setAttribute(f"xmlns:{prefix}", _NAMESPACES[prefix])
        holder = self._document.createElementNS(_NAMESPACES[prefix], name)
        description.appendChild(holder)
        return holder

    def _add(self, parent: minidom.Element, name: str) -> minidom.Element:
        element = self._document.createElementNS(_RDF, f"{self._rdf.prefix}:{name}")
        parent.appendChild(element)
        return element


def _depth(document: minidom.Document) -> int:
    depth, level = 0, list[Any](document.childNodes)
    while level:
        depth, level = depth + 1, [child for node in level for child in node.childNodes]
    return depth


def _below_parent(label: str, tree: str) -> str:
    return f"{PARENT}{_SEPARATORS[tree]}{label.replace(_SEPARATORS[tree], '_')}"


def sidecar_of(image: Path) -> Path:
    """The whole name is kept, because `a.jpg` and `a.png` would have to share `a.xmp`."""
    return image.with_name(f"{image.name}.xmp")


def xmp_of(image: Path, ignoring: Path | None = None) -> Xmp:
    """What a photo manager reads for an image: its sidecar if it has one, and else what is in the file.

    Raises `DamagedXmp` for a sidecar that cannot be read, and `UnreadableImage`.
    """
    for sidecar in (sidecar_of(image), image.with_suffix(".xmp"), image.with_suffix(".XMP")):
        if sidecar != ignoring and sidecar.is_file():
            return Xmp.read(sidecar)
    with open_source(image) as source:
        tags = tags_of(source.header)
    xmp = Xmp()
    # No photo manager can show a damaged packet either, so a sidecar hides nothing by leaving it out.
    with suppress(DamagedXmp):
        xmp = Xmp(tags.xmp) if tags.xmp else xmp
    xmp.complete(tags)
    return xmp
