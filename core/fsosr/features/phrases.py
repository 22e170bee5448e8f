"""From class names and searches to the phrases that the second network is given."""

import re

CODES = ("xq7", "type c4", "class 12", "something")
"""Names that say nothing. An image that fits them well would fit any name a little."""

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[_\-/]")
_WORD = re.compile(r"(?<![^\W_])[^\W\d_]*[a-z]{3}[^\W\d_]*(?![^\W_])")
_FILLERS = frozenset(
    """class type group category cluster label kind sort variety grade morph model sample item part unit batch
    defect species spp new other others misc unknown unsure unclassified img image dsc jpg jpeg png tif
    empty blank nothing background good normal
    """.split()  # noqa: SIM905
)


def as_words(text: str) -> str:
    """With a space in `red_fox`, `red-fox` or `RedFox`, which the tokenizer would take for one word."""
    return _WORD_BREAK.sub(" ", text.encode(errors="replace").decode())


def has_words(text: str) -> bool:
    """Whether it may say what a picture shows, as `type_B7`, `other` and `IMG_0042` do not."""
    return not _FILLERS.issuperset(_WORD.findall(as_words(text).lower()))


def caption(*parts: str) -> str:
    return f"a photo of {', '.join(parts)}."


def class_caption(name: str, description: str) -> str:
    """What a picture of the class would be called, or "" if there is no telling."""
    parts = [name] * has_words(name) + [description] * bool(description)
    return caption(*parts) if parts else ""
