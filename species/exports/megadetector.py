"""MegaDetector's batch format, version 1.6. Frame numbers are the originals'."""

import json
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.utils import timezone

from clips.detection.facts import facts_of
from clips.editing.facts import Facts
from clips.editing.findings import Check, SecondOpinion, Subject
from clips.editing.trails import Trail, any_covers
from clips.editing.tuning import Tuning
from clips.inference.catalogue import Kind
from clips.inference.choice import chosen
from clips.json_values import from_json
from clips.models import Clip, Photo
from clips.pipeline import evidence
from species.models import Sighting, Species
from species.reports.scope import CannotExport, Scope, with_sightings

CATEGORIES = {Subject.ANIMAL: "1", Subject.PERSON: "2", Subject.VEHICLE: "3"}


def stream(scope: Scope) -> Iterator[bytes]:
    clips = scope.all_clips().exclude(status=Clip.Status.PROCESSING, edit_list_json__isnull=True)
    if scope.relative_to:
        clips = clips.filter(arrivals__source__startswith=f"{scope.relative_to}/").distinct()
        if not clips.exists():
            raise CannotExport(f"None of these clips came from {scope.relative_to}.")
    return (text.encode() for text in _document(scope, with_sightings(clips)))


def _document(scope: Scope, clips: Iterator[Any]) -> Iterator[str]:
    detector = chosen(Kind.DETECTOR)
    head = {
        "info": {
            "format_version": "1.6",
            "detector": detector.name if detector else "unknown",
            "detection_completion_time": f"{timezone.localtime():%Y-%m-%d %H:%M:%S}",
            "detector_metadata": {"typical_detection_threshold": Tuning().animal_confidence},
            "classifier": f"Wildlife Pipeline {version('wildlife-pipeline')}",
        },
        "detection_categories": {number: str(subject) for subject, number in CATEGORIES.items()},
    }
    yield json.dumps(head, indent=1).removesuffix("\n}") + ',\n "images": ['
    separator = "\n"
    for clip in clips:
        for original, entry in _entries(clip):
            for name in _file_names(clip, original, scope.relative_to):
                yield separator + json.dumps({"file": name, "original_name": original.name} | entry)
                separator = ",\n"
    # Last, so that it has any species that was named meanwhile.
    names = {str(pk): name for pk, name in Species.objects.values_list("pk", "name")}
    yield f'\n ],\n "classification_categories": {json.dumps(names)}\n}}\n'


def _file_names(clip: Clip, original: Clip | Photo, folder: Path | None) -> list[str]:
    is_photo = isinstance(original, Photo)
    if folder is None:
        return [
            (original.key if isinstance(original, Photo) else clip.original_key).removeprefix("originals/")
        ]
    arrivals = clip.arrivals.filter(sha256=original.sha256) if is_photo else clip.arrivals.all()
    sources = map(Path, arrivals.values_list("source", flat=True))
    return sorted({str(path.relative_to(folder)) for path in sources if path.is_relative_to(folder)})


def _entries(clip: Any) -> Iterator[tuple[Clip | Photo, dict[str, Any]]]:
    """One for a video, or one for each photo of a burst."""
    originals = list(clip.photo_files.all()) if clip.is_burst else [clip]
    if (
        clip.status == Clip.Status.FAILED
        or not evidence.rows(clip, SecondOpinion).exists()
        or (clip.is_burst and clip.status == Clip.Status.PROCESSING)
    ):
        yield from (
            (original, {"failure": clip.reason or "It has not been examined.", "detections": None})
            for original in originals
        )
        return
    facts, photos = facts_of(clip), clip.photos
    rate = (
        (len(photos) - 1) / photos.taken_s[-1]
        if photos and photos.is_time_lapse
        else float(clip.media.frame_rate)
    )
    seen = [sighting for sighting in clip.found if sighting.kind == Sighting.Kind.SEEN]
    trails = {sighting: [from_json(Trail, trail) for trail in sighting.trails] for sighting in seen}
    by_frame = {
        photos.index_at(check.source_s) if photos else round(check.source_s * rate): list(
            _detections(check, facts, trails)
        )
        for check in facts.scan.checks
    }
    if clip.is_burst:
        for index, photo in enumerate(originals):
            taken = clip.time_at(photos.span_of(index).start)
            yield (
                photo,
                {
                    "datetime": f"{taken:%Y:%m:%d %H:%M:%S}",
                    "time_source": clip.time_source,
                    "detections": by_frame.get(index, []),
                },
            )
        return
    detections = [
        detection | {"frame_number": frame} for frame, found in by_frame.items() for detection in found
    ]
    yield clip, {"frame_rate": rate, "frames_processed": list(by_frame), "detections": detections}


def _detections(check: Check, facts: Facts, trails: dict[Sighting, list[Trail]]) -> Iterator[dict[str, Any]]:
    """Not what a mask, the second opinion or an operator has set aside."""
    for detection in (found for found in check.detections if found.is_by_a_detector):
        is_animal = detection.subject == Subject.ANIMAL
        if not (
            facts.is_animal(detection, check)
            if is_animal
            else not facts.people.is_set_aside(detection, check.source_s)
        ):
            continue
        left, top, right, bottom = (min(1, max(0, edge)) for edge in detection.box)
        written = {
            "category": CATEGORIES[detection.subject],
            "conf": round(detection.confidence, 3),
            "bbox": [round(number, 4) for number in (left, top, right - left, bottom - top)],
        }
        named = (
            sighting
            for sighting, own in trails.items()
            if is_animal and any_covers(own, check.source_s, detection.box)
        )
        if sighting := next(named, None):
            written["classifications"] = [[str(sighting.species_id), sighting.confidence]]
        yield written
