"""From the results of objects to those of their images."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from fsosr.results import Result, Status
from fsosr.wording import counted, tallied

_LEAST_SETTLED_FIRST = Status.UNKNOWN, Status.SUGGESTED, Status.ACCEPTED, Status.CONFIRMED, Status.REJECTED


def by_image(results: Mapping[int, Result]) -> list[list[int]]:
    """The keys of each image's results, in their order: its own, its objects', or both."""
    images: dict[object, list[int]] = {}
    for key, result in results.items():
        images.setdefault((result.root, result.relative, result.digest, result.missing), []).append(key)
    return list(images.values())


def summed_up(results: Mapping[int, Result]) -> dict[int, Result]:
    """One result for each image. That of an image with objects has the key of its first result."""
    if not any(result.is_object for result in results.values()):
        return dict(results)
    return {
        keys[0]: _summary([results[key] for key in keys]) if results[keys[-1]].is_object else results[keys[0]]
        for keys in by_image(results)
    }


def tally(objects: Iterable[Result]) -> Counter[str]:
    return Counter(result.label for result in objects if result.label)


def _summary(results: Sequence[Result]) -> Result:
    objects = [result for result in results if result.is_object]
    speaker = next(
        (each for each in results if each.is_main or not each.is_object or len(results) == 1), None
    )
    summary = _spoken_for(speaker, objects) if speaker and speaker.answer else _pooled(objects)
    unlabelled = Counter(result.status.value for result in objects if not result.label)
    parts = filter(None, [tallied(dict(tally(objects).most_common())), tallied(unlabelled)])
    return replace(
        summary,
        note=f"{counted(len(objects), 'object')}: {', '.join(parts)}. {summary.note}".rstrip(),
        object_id=None,
        is_main=False,
        fields=speaker.fields if speaker else {},
    )


def _spoken_for(speaker: Result, objects: Sequence[Result]) -> Result:
    """The result that gives an image its label.

    That is its own, unless an object has a label of a higher rank, or one of the same rank that shows that
    the image is not empty.
    """
    return min(
        [speaker, *objects], key=lambda result: (result.rank, result.is_background or not result.label)
    )


def _pooled(objects: Sequence[Result]) -> Result:
    """One result for an image that has only its objects' labels.

    It takes the status of the least settled object, so that one unknown object flags the image.
    """
    status = min((result.status for result in objects), key=_LEAST_SETTLED_FIRST.index)
    by_rank = sorted(objects, key=lambda result: result.rank)
    counts = tally(result for result in by_rank if not result.is_background) or tally(by_rank)
    commonest = max(counts, key=counts.__getitem__, default="")
    typical = max(objects, key=lambda result: (result.label == commonest, result.confidence or 0))
    return replace(
        typical,
        status=status,
        rank=max(result.rank for result in objects if result.status is status),
        label="" if status is Status.UNKNOWN else commonest,
        best_class=commonest or typical.best_class,
        confidence=min((each.confidence for each in objects if each.confidence is not None), default=None),
        unknown_score=max(
            (each.unknown_score for each in objects if each.unknown_score is not None), default=None
        ),
        is_background=typical.is_background and status is not Status.UNKNOWN,
    )
