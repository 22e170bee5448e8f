"""A survey as a Camtrap DP 1.0.2 package, in which camera-trap data are published."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from mimetypes import guess_type
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

from msgspec import Meta, Struct, to_builtins

from fsosr.errors import UserError
from fsosr.exchange.csv_table import FIELD_PREFIX, field_cell, guard, table_writer
from fsosr.exchange.documents import checked, read_json
from fsosr.exchange.export.manifest import ExportRequest, Manifest, holds_nothing
from fsosr.exchange.export.pictures import read_each
from fsosr.exchange.export.pipeline import Format
from fsosr.exchange.importing.camtrap_dp import CLASS_TAG, DESCRIPTOR, FIELD_COLUMNS, RANK_TAG
from fsosr.exchange.mapping import write_mapping
from fsosr.exchange.names import distinct, file_name
from fsosr.labels import Fields, FieldValue, Rank
from fsosr.results import Result, Status
from fsosr.scenes.stations import Deployment
from fsosr.survey.records import CHOICES, COUNT, merged, records_of
from fsosr.wording import counted, listed

_STANDARD = "https://raw.githubusercontent.com/tdwg/camtrap-dp/1.0.2"
_COLUMNS = {
    "deployments": """
        deploymentID locationID locationName latitude longitude coordinateUncertainty deploymentStart
        deploymentEnd setupBy cameraID cameraModel cameraDelay cameraHeight cameraDepth cameraTilt
        cameraHeading detectionDistance timestampIssues baitUse featureType habitat deploymentGroups
        deploymentTags deploymentComments
    """,
    "media": """
        mediaID deploymentID captureMethod timestamp filePath filePublic fileName fileMediatype exifData
        favorite mediaComments
    """,
    "observations": """
        observationID deploymentID mediaID eventID eventStart eventEnd observationLevel observationType
        cameraSetupType scientificName count lifeStage sex behavior individualID individualPositionRadius
        individualPositionAngle individualSpeed bboxX bboxY bboxWidth bboxHeight classificationMethod
        classifiedBy classificationTimestamp classificationProbability observationTags observationComments
    """,
}
_KINDS = "human", "vehicle", "blank", "unknown"
"""A class may be mapped to one of these in place of a scientific name."""
_HUMAN = "Homo sapiens"

_Row = dict[str, object]
_SOME = Meta(min_length=1)


class _Project(Struct, rename="camel"):
    title: str
    sampling_design: Literal[
        "simpleRandom", "systematicRandom", "clusteredRandom", "experimental", "targeted", "opportunistic"
    ]
    capture_method: Annotated[tuple[Literal["activityDetection", "timeLapse"], ...], _SOME] = (
        "activityDetection",
    )
    individual_animals: bool = False
    observation_level: Annotated[tuple[Literal["media", "event"], ...], _SOME] = ("event", "media")


class _Contributor(Struct):
    title: str
    role: Literal["contact", "principalInvestigator", "rightsHolder", "publisher", "contributor"] = (
        "contributor"
    )


class _About(Struct):
    project: _Project
    contributors: Annotated[list[_Contributor], _SOME]
    species: dict[str, str] = {}


def read_about(file: Path) -> dict[str, Any]:
    return check_about(read_json(file), file)


def check_about(about: Mapping[str, Any], source: Path | str) -> dict[str, Any]:
    """The user's description of the survey. Whatever else it holds, such as `licenses`, is passed on."""
    checked(about, _About, source)
    return dict(about)


class CamtrapDp(Format):
    """Every file with a time is listed and copied, whatever its label, unless its event may show people."""

    def select(self, manifest: Manifest) -> None:
        for index, result in list(manifest.results.items()):
            if result.status is Status.UNREADABLE:
                manifest.leave_out(index, "unreadable")
            elif not result.station:
                manifest.leave_out(index, "examples")
            elif result.taken is None or result.has_doubtful_time:
                manifest.leave_out(index, "without a trustworthy time")

    def preview(self, manifest: Manifest) -> None:
        _Package(manifest.request).check(manifest.results.values())
        manifest.leave_out_people()

    def write(self, manifest: Manifest, draft: Path) -> None:
        manifest.require_some()
        package, results = _Package(manifest.request), dict(manifest.results)
        package.check(results.values())
        draft.mkdir()
        media = package.media(_copy_files(manifest, draft))
        tables = {
            "deployments": list(package.deployments()),
            "media": list(media.values()),
            "observations": list(package.observations(results.values(), media)),
        }
        for name, rows in tables.items():
            with (draft / f"{name}.csv").open("wb") as file:
                writer, columns = table_writer(file), _COLUMNS[name].split()
                writer.writerows([columns, *([row.get(column) for column in columns] for row in rows)])
        text = json.dumps(package.descriptor(tables["observations"]), indent=2, ensure_ascii=False)
        (draft / DESCRIPTOR).write_text(text, "utf-8", "backslashreplace")
        # This empty mapping marks the folder as an export, so that a scan of its parent skips the copies.
        write_mapping(draft, {}, {})
        events = sum(row["observationLevel"] == "event" for row in tables["observations"])
        manifest.notes.append(
            f"It has {counted(len(media), 'file')} and {counted(events, 'observation')} of events."
        )


def _copy_files(manifest: Manifest, draft: Path) -> dict[str, Result]:
    """The files that were copied, by their paths in the package. A record stays even if its files do not."""
    manifest.leave_out_people()
    for index in [index for index, result in manifest.results.items() if result.missing]:
        manifest.leave_out(index, "missing")
    # Copies of a file, and the objects in it, share its digest.
    by_digest = {result.digest: index for index, result in reversed(manifest.results.items())}
    firsts = {index: manifest.results[index] for index in sorted(by_digest.values())}
    paths = dict(zip(firsts, _package_paths(firsts.values()), strict=True))
    copied = {}
    reading = read_each(manifest, "Copying files", lambda source: (source.digest(), source.content()), firsts)
    for index, result, (digest, content) in reading:
        if digest != result.digest:
            manifest.leave_out(index, "changed during the export")
        else:
            (draft / paths[index]).parent.mkdir(parents=True, exist_ok=True)
            (draft / paths[index]).write_bytes(content)
            copied[paths[index]] = result
    return copied


def _package_paths(results: Iterable[Result]) -> list[str]:
    """Each file's path in the package.

    It keeps the file's folders, so that an import can find the original. The standard allows no two dots in a
    row.
    """
    parts = [re.sub(r"\.{2,}", ".", result.relative).rpartition(".") for result in results]
    stems = distinct([stem for stem, _, _ in parts], lambda stem: "/".join(map(file_name, stem.split("/"))))
    return [f"media/{stem}.{suffix}" for stem, (_, _, suffix) in zip(stems, parts, strict=True)]


class _Package:
    def __init__(self, request: ExportRequest) -> None:
        if not request.about:
            raise UserError(
                "A Camtrap DP package needs a description of the project, its contributors and its species; "
                "choose “Describe the survey” in the window, or give a JSON file with --about."
            )
        self._request, self._about = request, request.about
        given = self._about["project"]
        self._project = given | to_builtins(checked(given, _Project, "The description"))
        self._not_blank = {
            each.event for each in request.results if not (self._is_labelled(each) and _is_blank(each))
        }
        """The events that may show something, even if only in a frame that the export leaves out."""
        self._names: Mapping[str, str] = (
            {"vehicle": "vehicle", request.background: "blank"}
            | dict.fromkeys(request.people, "human")
            | self._about.get("species", {})
        )
        efforts = {index: each.deployment for index, each in enumerate(request.efforts)}
        self._deployments = {index: each for index, each in efforts.items() if each.start and each.end}
        self._ids, numbers = {}, defaultdict[str, int](int)
        for index, each in sorted(self._deployments.items(), key=lambda pair: pair[1].start or datetime.min):
            numbers[each.station] += 1
            self._ids[index] = guard(f"{each.station}-{numbers[each.station]}")

    def check(self, results: Iterable[Result]) -> None:
        """Refuse before any file is copied."""
        lacking = {
            each.station
            for each in self._deployments.values()
            if each.latitude is None or each.longitude is None or not each.utc_offset
        }
        if lacking:
            raise UserError(
                f"Camtrap DP needs a latitude, a longitude and a UTC offset for {listed(sorted(lacking))}; "
                "set them under Stations, or with `fsgui stations`."
            )
        used = {result.label for result in results if self._request.counts_as_labelled(result)}
        if unnamed := sorted(name for name in used if not self._names.get(name)):
            raise UserError(
                f"The description's `species` has no scientific name for {listed(unnamed)}; add it."
            )

    def deployments(self) -> Iterator[_Row]:
        for index, id_ in self._ids.items():
            each = self._deployments[index]
            yield {
                "deploymentID": id_,
                "locationID": guard(each.station),
                "locationName": guard(each.station),
                "latitude": each.latitude,
                "longitude": each.longitude,
                "deploymentStart": _stamp(each.start, each),
                "deploymentEnd": _stamp(each.end, each),
                "timestampIssues": "true" if self._request.efforts[index].trouble else None,
            }

    def media(self, copied: Mapping[str, Result]) -> dict[str, _Row]:
        """The rows of the media table by their ids, which are the digests of the files."""
        methods = self._project["captureMethod"]
        return {
            result.digest: {
                "mediaID": result.digest,
                "deploymentID": self._ids[result.deployment],
                "captureMethod": methods[0] if len(methods) == 1 else None,
                "timestamp": _stamp(result.taken, self._deployments[result.deployment]),
                "filePath": path,
                "filePublic": "true",
                "fileName": guard(result.path.name),
                "fileMediatype": guess_type(path)[0] or ("video/mp4" if result.seconds else "image/jpeg"),
            }
            for path, result in copied.items()
        }

    def observations(self, results: Iterable[Result], media: Mapping[str, _Row]) -> Iterator[_Row]:
        events = defaultdict(list)
        for result in results:
            events[result.event].append(result)
        rows = (row for frames in events.values() for row in self._of_event(frames, media))
        return (row | {"observationID": number} for number, row in enumerate(rows, 1))

    def descriptor(self, observations: Sequence[_Row]) -> dict[str, Any]:
        deployments = list(self._deployments.values())
        places = list(dict.fromkeys((each.longitude, each.latitude) for each in deployments))
        names = sorted({str(row["scientificName"]) for row in observations if row.get("scientificName")})
        resource = {"profile": "tabular-data-resource", "format": "csv", "mediatype": "text/csv"}
        return {key: value for key, value in self._about.items() if key != "species"} | {
            "profile": f"{_STANDARD}/camtrap-dp-profile.json",
            "created": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "sources": [{"title": "fsgui", "version": version("fsgui")}],
            "project": self._project,
            "spatial": {"type": "MultiPoint", "coordinates": places},
            "temporal": {
                "start": min(f"{each.start:%Y-%m-%d}" for each in deployments),
                "end": max(f"{each.end:%Y-%m-%d}" for each in deployments),
            },
            "taxonomic": [{"scientificName": name} for name in names],
            "resources": [
                {"name": name, "path": f"{name}.csv", **resource, "encoding": "utf-8"}
                | {"schema": f"{_STANDARD}/{name}-table-schema.json"}
                for name in _COLUMNS
            ],
        }

    def _is_labelled(self, result: Result) -> bool:
        """A rejected item counts too."""
        return self._request.counts_as_labelled(result) or result.answer is not None

    def _of_event(self, frames: Sequence[Result], media: Mapping[str, _Row]) -> Iterator[_Row]:
        labelled, levels = list(filter(self._is_labelled, frames)), self._project["observationLevel"]
        if "event" in levels:
            whole = self._when(frames) | {"observationLevel": "event"}
            if records := records_of(each for each in labelled if not _is_blank(each)):
                yield from (whole | self._what(record.surest, record.fields) for record in records)
            elif frames[0].event in self._not_blank:
                yield whole | {"observationType": "unclassified"}
            else:
                surest = min(frames, key=lambda each: (not each.label, each.rank, -(each.confidence or 0)))
                yield whole | self._what(surest, merged(each.fields for each in frames))
        if "media" in levels:
            without_copies = {(each.digest, each.box): each for each in labelled if each.digest in media}
            for frame in without_copies.values():
                row = self._when([frame]) | self._what(frame, frame.fields) | _box(frame)
                yield row | {"observationLevel": "media", "mediaID": frame.digest}

    def _when(self, frames: Sequence[Result]) -> _Row:
        times = [(each.taken, each.seconds) for each in frames if each.taken]
        first = min(frames, key=lambda each: each.taken or datetime.max)
        deployment = self._deployments[first.deployment]
        return {
            "deploymentID": self._ids[first.deployment],
            "eventID": guard(first.event),
            "eventStart": _stamp(first.taken, deployment),
            "eventEnd": _stamp(
                max(start + timedelta(seconds=seconds) for start, seconds in times), deployment
            ),
        }

    def _what(self, result: Result, fields: Fields) -> _Row:
        name = self._names[result.label] if result.label else "blank" if _is_blank(result) else "unknown"
        kind = name if name in _KINDS else "human" if name == _HUMAN else "animal"
        own = {field: value for field, value in fields.items() if _has_column(field, value)}
        tags = {CLASS_TAG: result.label, RANK_TAG: result.rank.name.lower()}
        tags |= {
            FIELD_PREFIX + field: field_cell(value) for field, value in fields.items() if field not in own
        }
        is_seen = result.rank is Rank.ANSWERED
        probability = round(result.confidence, 4) if result.confidence and not is_seen else None
        return {
            "observationType": kind,
            "scientificName": {"animal": guard(name), "human": _HUMAN}.get(kind),
            "classificationMethod": "human" if is_seen else "machine",
            "classificationProbability": probability,
            "observationTags": " | ".join(f"{_quoted(tag)}:{_quoted(value)}" for tag, value in tags.items()),
        } | {FIELD_COLUMNS[field]: field_cell(value) for field, value in own.items()}


def _is_blank(result: Result) -> bool:
    """A rejected box is a false detection, whereas a rejected picture shows something that has no class."""
    return holds_nothing(result) if result.is_object else result.is_background


def _has_column(field: str, value: FieldValue) -> bool:
    """Whether the standard has a column for the field that allows the value."""
    if field == COUNT:
        return isinstance(value, int) and value >= 1
    return field in FIELD_COLUMNS and value in CHOICES.get(field, [value])


def _box(result: Result) -> _Row:
    if not (result.is_object and result.box):
        return {}
    left, top, right, bottom = result.box
    return {
        "bboxX": left,
        "bboxY": top,
        "bboxWidth": round(right - left, 6),
        "bboxHeight": round(bottom - top, 6),
    }


def _quoted(text: str) -> str:
    return re.sub(r"[%|:]|^\s|\s$", lambda sign: quote(sign[0]), text)


def _stamp(time: datetime | None, deployment: Deployment) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%S}{deployment.utc_offset}"
