"""From the results of objects to those of their images."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from fsosr.results import Result, Status
from fsosr.wording import counted, tallied

_LEAST_SETTLED_FIRST = Status.UNKNOWN, Status.SUGGESTED, Status.ACCEPTED, Status.CONFIRMED, Status.REJECTED


def by_image(results: Mapping[int, Result]) -> list[list[int]]:
    """The keys of each image's objects, or its own key, in the order of the results."""
    images: dict[object, list[int]] = {}
    for key, result in results.items():
        image = (result.root, result.relative, result.digest) if result.is_object else key
        images.setdefault(image, []).append(key)
    return list(images.values())


def summed_up(results: Mapping[int, Result]) -> dict[int, Result]:
    """One result for each image. That of an image with objects has the key of the first."""
    if not any(result.is_object for result in results.values()):
        return dict(results)
    return {
        keys[0]: _summary([results[key] for key in keys]) if results[keys[0]].is_object else results[keys[0]]
        for keys in by_image(results)
    }


def tally(objects: Iterable[Result]) -> Counter[str]:
    return Counter(result.label for result in objects if result.label)


def _summary(objects: Sequence[Result]) -> Result:
    """It is only as settled as its least settled object, so that one unknown object flags its image."""
    status = min((result.status for result in objects), key=_LEAST_SETTLED_FIRST.index)
    counts = tally(objects)
    commonest = max(counts, key=counts.__getitem__, default="")
    named = tally(result for result in objects if not result.is_background)
    commonest = max(named, key=named.__getitem__, default=commonest)
    typical = max(objects, key=lambda result: (result.label == commonest, result.confidence or 0))
    confidences = [result.confidence for result in objects if result.confidence is not None]
    unlabelled = Counter(result.status.value for result in objects if not result.label)
    scores = [result.unknown_score for result in objects if result.unknown_score is not None]
    parts = filter(None, [tallied(dict(counts.most_common())), tallied(unlabelled)])
    return replace(
        typical,
        status=status,
        label="" if status is Status.UNKNOWN else commonest,
        best_class=commonest or typical.best_class,
        confidence=min(confidences, default=None),
        unknown_score=max(scores, default=None),
        note=f"{counted(len(objects), 'object')}: {', '.join(parts)}. {typical.note}".rstrip(),
        is_background=typical.is_background and status is not Status.UNKNOWN,
        object_id=None,
    )
