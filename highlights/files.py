"""Renders one highlight's folder from the published clip."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from clips.audio.mixer import excerpt
from clips.detection import scans
from clips.editing import spans
from clips.editing.boxes import WHOLE_FRAME
from clips.editing.findings import Check, Detection
from clips.editing.spans import Span
from clips.editing.trails import Trail, any_covers
from clips.editing.tuning import Tuning
from clips.media import conforming, encoding
from clips.media.pcm import RATE, decode_published
from clips.media.stills import size_of_published
from clips.models import Clip
from highlights import framing, wording
from highlights.models import HORIZONTAL, METADATA, THUMBNAIL, VERTICAL
from highlights.rules import Moment
from species.sightings import records
from streaming.graphics import lower_third
from streaming.graphics.branding import Branding, Size
from streaming.graphics.labels import Labelling

WIDE, TALL, FRAME_RATE = (1920, 1080), (1080, 1920), 30
EDGE_FADE_S = 0.05
THUMBNAIL_PX = 1280


@dataclass(frozen=True)
class Source:
    clip: Clip
    video: Path
    branding: Branding
    labelling: Labelling | None  # None if it is to have no graphics
    tuning: Tuning


def render(source: Source, moment: Moment, folder: Path) -> None:
    edit_list = source.clip.edit_list
    assert edit_list
    timeline, scan = edit_list.timeline, scans.scan_of(source.clip)
    cut = Span(*map(timeline.to_cut, moment.span))
    count = int(cut.length * FRAME_RATE + 0.01)
    first = round(cut.start * RATE)
    samples = range(first, first + count * RATE // FRAME_RATE)
    sound = excerpt(
        decode_published(source.video, folder / "clip.pcm"), samples, EDGE_FADE_S, folder / "own.pcm"
    )
    size, about = size_of_published(source.video), metadata(source.clip, moment)

    def write(picture: Any, shape: Size, name: str) -> None:
        if source.labelling:
            overlays = lower_third.with_a_title(
                about["title"], cut, source.labelling, source.branding, size, shape
            )
            picture = conforming.overlaid(picture, overlays, cut, FRAME_RATE, folder)
        conforming.write_film(picture, shape, FRAME_RATE, count, sound, folder / name)

    picture = conforming.at_rate(source.video, FRAME_RATE, cut.start)
    write(conforming.filled(picture, size, WIDE), WIDE, HORIZONTAL)

    shown, trails = spans.clip_to(moment.span, edit_list.kept), _subject(source.clip, moment)

    def is_subject(found: Detection, check: Check) -> bool:
        return any_covers(trails, check.source_s, found.box)

    positions = list(framing.animal_positions(scan, is_subject, source.tuning.animal_confidence))
    best_s = scan.best_moment(shown, is_subject)
    if not any(spans.clip_to(holds, shown) for holds, _ in positions):  # so an operator has pointed it out
        positions = framing.drawn_positions(trails, shown)
        best_s = positions[0][0].start if positions else best_s
    if source.tuning.vertical_highlights:
        centres = [
            (timeline.to_cut(at_s), box.within(edit_list.crop or WHOLE_FRAME).centre[0])
            for holds, box in positions
            for part in spans.clip_to(holds, shown)
            # It stays put until just before the next check.
            for at_s in (part.start, max(part.start, part.end - 0.25))
        ]
        times_s = cut.start + np.arange(count) / FRAME_RATE
        lefts = framing.follow(centres, times_s, TALL[0] / conforming.covering_size(size, TALL)[0])
        moves = list(zip(times_s - 0.5 / FRAME_RATE, lefts, strict=True))
        write(conforming.panned(picture, size, TALL, moves, folder), TALL, VERTICAL)

    encoding.thumbnail(
        source.video, min(timeline.to_cut(best_s), cut.end - 0.2), folder / THUMBNAIL, THUMBNAIL_PX
    )
    text = json.dumps(about, indent=2, ensure_ascii=False)
    (folder / METADATA).write_text(text, encoding="utf-8")


def metadata(clip: Clip, moment: Moment) -> dict[str, Any]:
    """It is meant to be shared, so it says nothing of where the camera is."""
    assert clip.edit_list
    cut = Span(*map(clip.edit_list.timeline.to_cut, moment.span))
    when = clip.time_at(moment.span.start)
    return {
        "species": moment.name,
        "scientific_name": moment.scientific_name or None,
        "reasons": list(moment.reasons),
        "recorded_at": when.isoformat(timespec="seconds"),
        "duration_s": round(cut.length, 3),
        "source_start_s": round(moment.span.start, 3),
        "source_end_s": round(moment.span.end, 3),
        "source_clip": {"id": clip.pk, "name": clip.name, "cut_start_s": round(cut.start, 3)},
        "title": wording.title(clip, moment),
        "description": wording.description(clip, moment),
    }


def _subject(clip: Clip, moment: Moment) -> list[Trail]:
    """Picks out the highlight's own species, so that the window does not wander off to another."""
    there = [
        appearance for appearance in records.seen_in(clip) if spans.clip_to(moment.span, appearance.spans)
    ]
    own = [
        appearance
        for appearance in there
        if appearance.name == moment.name or "" != appearance.scientific_name == moment.scientific_name
    ]
    return [trail for appearance in own or there for trail in appearance.trails]
