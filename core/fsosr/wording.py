"""Counts as every report and message writes them."""


def counted(count: int, noun: str = "image") -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
