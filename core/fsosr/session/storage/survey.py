"""What a session stores about a survey: its deployments, and which classes are people. Both can be undone."""

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any

from fsosr.jobs import JobKind
from fsosr.scenes.stations import Deployment

if TYPE_CHECKING:
    from fsosr.session.storage.decisions import Decisions


def stored_deployments(decisions: "Decisions") -> tuple[Deployment, ...]:
    """The deployments that the user has set. Every other top folder is a station with the folder's name."""
    return tuple(
        Deployment(**row | {end: row[end] and datetime.fromisoformat(row[end]) for end in ("start", "end")})
        for row in decisions.setting("deployments", [])
    )


def deployments_setting(deployments: Iterable[Deployment]) -> dict[str, Any]:
    rows = [
        each._asdict() | {"start": each.start and str(each.start), "end": each.end and str(each.end)}
        for each in deployments
    ]
    return {"deployments": rows or None}


def people_setting(decisions: "Decisions", class_ids: Iterable[int], are_people: bool) -> dict[str, Any]:
    return {"people": decisions.setting("people", {}) | dict.fromkeys(map(str, class_ids), are_people)}


def people_of(decisions: "Decisions", job: JobKind) -> tuple[int, ...]:
    """The ids of the classes that the user has marked as people, or that the job takes for people."""
    marked = decisions.setting("people", {})
    names = decisions.class_names.items()
    return tuple(id_ for id_, name in names if marked.get(str(id_), name.casefold() in job.people_names))
