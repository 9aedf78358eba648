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
Entry = dict[str, Any]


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
    if folder is None:
        key = original.key if isinstance(original, Photo) else clip.original_key
        return [key.removeprefix("originals/")]
    arrivals = clip.arrivals.filter(sha256=original.sha256) if clip.is_burst else clip.arrivals.all()
    sources = map(Path, arrivals.values_list("source", flat=True))
    return sorted({str(path.relative_to(folder)) for path in sources if path.is_relative_to(folder)})


def _entries(clip: Any) -> list[tuple[Clip | Photo, Entry]]:
    """One for a video, or one for each photo of a burst."""
    originals = list(clip.photo_files.all()) if clip.is_burst else [clip]
    is_growing = clip.is_burst and clip.status == Clip.Status.PROCESSING
    if clip.status == Clip.Status.FAILED or is_growing or not evidence.rows(clip, SecondOpinion).exists():
        failure = {"failure": clip.reason or "It has not been examined.", "detections": None}
        return [(original, failure) for original in originals]
    facts, photos, rate = facts_of(clip), clip.photos, float(clip.media.frame_rate)
    if photos and photos.is_time_lapse:
        rate = (len(photos) - 1) / photos.taken_s[-1]
    seen = [sighting for sighting in clip.found if sighting.kind == Sighting.Kind.SEEN]
    trails = {sighting: [from_json(Trail, trail) for trail in sighting.trails] for sighting in seen}
    by_frame = {}
    for check in facts.scan.checks:
        frame = photos.index_at(check.source_s) if photos else round(check.source_s * rate)
        by_frame[frame] = list(_detections(check, facts, trails))
    if clip.is_burst:
        return [(photo, _photo_entry(clip, at, by_frame.get(at, []))) for at, photo in enumerate(originals)]
    detections = [box | {"frame_number": frame} for frame, boxes in by_frame.items() for box in boxes]
    return [(clip, {"frame_rate": rate, "frames_processed": list(by_frame), "detections": detections})]


def _photo_entry(clip: Any, index: int, detections: list[Entry]) -> Entry:
    taken = f"{clip.time_at(clip.photos.span_of(index).start):%Y:%m:%d %H:%M:%S}"
    return {"datetime": taken, "time_source": clip.time_source, "detections": detections}


def _detections(check: Check, facts: Facts, trails: dict[Sighting, list[Trail]]) -> Iterator[Entry]:
    """Leaves out what a mask, the second opinion or an operator has set aside."""
    for detection in (found for found in check.detections if found.is_by_a_detector):
        is_animal = detection.subject == Subject.ANIMAL
        if is_animal and not facts.is_animal(detection, check):
            continue
        if not is_animal and facts.people.is_set_aside(detection, check.source_s):
            continue
        left, top, right, bottom = (min(1, max(0, edge)) for edge in detection.box)
        written = {
            "category": CATEGORIES[detection.subject],
            "conf": round(detection.confidence, 3),
            "bbox": [round(number, 4) for number in (left, top, right - left, bottom - top)],
        }
        named = (seen for seen, own in trails.items() if any_covers(own, check.source_s, detection.box))
        if is_animal and (sighting := next(named, None)):
            written["classifications"] = [[str(sighting.species_id), sighting.confidence]]
        yield written
