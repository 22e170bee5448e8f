"""Adds a class to an XMP document as the keywords that photo managers read."""

from pathlib import Path
from xml.dom import minidom
from xml.parsers.expat import ExpatError

from fsosr.exchange.export.names import printable

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
}
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}"/></x:xmpmeta>'
_PARENT = "fsgui"
"""The keyword above the classes, which tells an earlier export's keywords from the user's own."""


class UnreadableSidecar(Exception):
    """The file is not XMP."""


def sidecar_with(label: str, existing: Path | None) -> bytes:
    """All that `existing` holds, with `label` in the place of any class that an earlier export put there."""
    try:
        document = minidom.parseString(existing.read_bytes() if existing else _EMPTY)
    except (ExpatError, OSError) as error:
        raise UnreadableSidecar from error
    if not document.getElementsByTagNameNS(_RDF, "RDF"):
        raise UnreadableSidecar
    flat = _Keywords(document, "dc", "subject", "Bag")
    lightroom = _Keywords(document, "lr", "hierarchicalSubject", "Bag")
    digikam = _Keywords(document, "digiKam", "TagsList", "Seq")
    earlier = [word for word in flat.words() if _below_parent(word, "|") in lightroom.words()]
    label = printable(label)
    flat.replace(earlier, label)
    for tree, separator in ((lightroom, "|"), (digikam, "/")):
        tree.replace([_below_parent(word, separator) for word in earlier], _below_parent(label, separator))
    return document.toxml("utf-8")


def _below_parent(label: str, separator: str) -> str:
    return f"{_PARENT}{separator}{label.replace(separator, '_')}"


class _Keywords:
    """One list of keywords in a document, which is added if the document lacks it."""

    def __init__(self, document: minidom.Document, prefix: str, name: str, kind: str) -> None:
        self._document = document
        self._rdf = document.getElementsByTagNameNS(_RDF, "RDF")[0]
        found = document.getElementsByTagNameNS(_NAMESPACES[prefix], name)
        holder = found[0] if found else self._add_property(prefix, name)
        lists = holder.getElementsByTagNameNS(_RDF, "*")
        self._list = lists[0] if lists else self._add(holder, kind)

    def words(self) -> dict[str, minidom.Element]:
        items = self._list.getElementsByTagNameNS(_RDF, "li")
        return {item.firstChild.nodeValue or "": item for item in items if item.firstChild}

    def replace(self, old: list[str], new: str) -> None:
        for word, item in self.words().items():
            if word in (*old, new):
                self._list.removeChild(item)
        self._add(self._list, "li").appendChild(self._document.createTextNode(new))

    def _add_property(self, prefix: str, name: str) -> minidom.Element:
        descriptions = self._rdf.getElementsByTagNameNS(_RDF, "Description")
        if descriptions:
            description = descriptions[0]
        else:
            description = self._add(self._rdf, "Description")
            description.setAttribute(f"{self._rdf.prefix}:about", "")
        description.setAttribute(f"xmlns:{prefix}", _NAMESPACES[prefix])
        holder = self._document.createElementNS(_NAMESPACES[prefix], f"{prefix}:{name}")
        description.appendChild(holder)
        return holder

    def _add(self, parent: minidom.Element, name: str) -> minidom.Element:
        element = self._document.createElementNS(_RDF, f"{self._rdf.prefix}:{name}")
        parent.appendChild(element)
        return element
