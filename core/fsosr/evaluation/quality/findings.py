"""What a report's overall figure hides, in sentences."""

from collections.abc import Iterator, Mapping, Sequence

from fsosr.evaluation.quality.intervals import Rate, percent
from fsosr.evaluation.quality.report import ClassQuality

_MOST_MISSED = 0.1
_MOST_MISJUDGED = 0.25
"""There is a warning if a larger share of the novel images, or of the known ones, is misjudged."""
_LOOKS_GOOD = 0.8
_MOST_NAMED = 5


def warnings_about(
    figures: Mapping[str, Rate], classes: Sequence[ClassQuality], background: str | None
) -> list[str]:
    """The warnings, with the costliest mistake first.

    A bad result is reported even if it rests on few images.
    """
    overall = figures["right"]
    found = [*_missed(figures, background), *_novel_images(figures), *_weak_classes(overall, classes)]
    if overall.too_few:
        found.insert(0, "There are too few images to tell; test on more, from separate scenes.")
    return found


def _missed(figures: Mapping[str, Rate], background: str | None) -> Iterator[str]:
    missed, new = figures.get("missed"), figures.get("hidden_classes_missed")
    if missed and _is_over(missed, _MOST_MISSED):
        hidden = _hidden(figures["right"], missed, "show something")
        yield f"{_told(missed)} of the images that show something were labelled “{background}”.{hidden}"
    if new and _is_over(new, _MOST_MISSED):
        yield (
            f"A new class may pass as “{background}”: {_told(new)} of the images did while their class "
            "was hidden."
        )


def _novel_images(figures: Mapping[str, Rate]) -> Iterator[str]:
    passed, flagged = figures["strangers_caught"].rest, figures["known_flagged"]
    new = figures.get("hidden_classes_caught")
    if _is_over(passed, _MOST_MISJUDGED):
        hidden = _hidden(figures["right"], passed, "are novel")
        yield f"{_told(passed)} of the novel images were given a label.{hidden}"
    if new and _is_over(new.rest, _MOST_MISJUDGED):
        yield (
            f"A new class may go unnoticed: {_told(new.rest)} of the images got another label "
            "while their class was hidden."
        )
    if _is_over(flagged, _MOST_MISJUDGED):
        yield f"{_told(flagged)} of the known images were flagged as unknown, so a flag says little."
    if not passed.total and not (new and new.total):
        yield "No novel image was tested, so the figures do not say whether a new kind is flagged."


def _weak_classes(overall: Rate, classes: Sequence[ClassQuality]) -> Iterator[str]:
    """Warnings about the classes whose whole interval lies below the overall figure."""
    for measure in ("recall", "precision"):
        rates: dict[str, Rate] = {each.name: getattr(each, measure) for each in classes}
        weak = [name for name, rate in rates.items() if rate.high < (overall.share or 0)]
        weak.sort(key=lambda name: rates[name].high)
        if named := [
            f"“{name}” ({rates[name].count:,} of {rates[name].total:,})" for name in weak[:_MOST_NAMED]
        ]:
            more = f", and {len(weak) - len(named):,} more" if len(weak) > len(named) else ""
            yield f"{measure.capitalize()} is well below the overall figure for {', '.join(named)}{more}."


def _hidden(overall: Rate, failed: Rate, what_they_do: str) -> str:
    right = overall.count / overall.total
    if right < _LOOKS_GOOD or not _is_over(failed, 2 * (1 - right)):
        return ""
    few = percent(failed.total / overall.total)
    return f" “{percent(right)} right” hides this, because only {few} of the tested images {what_they_do}."


def _is_over(rate: Rate, share: float) -> bool:
    return rate.count > share * rate.total


def _told(rate: Rate) -> str:
    return f"{percent(rate.count / rate.total)} ({rate.detail})"
