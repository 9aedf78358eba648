"""A clip's timeline, with a lane for each species: the original's, or for viewers the published clip's."""

from collections.abc import Sequence
from dataclasses import dataclass

from clips.corrections.timeline import Bar, cut_lanes
from clips.editing import spans
from clips.editing.boxes import Box
from clips.editing.spans import Span
from clips.models import Clip
from species.models import Sighting


@dataclass(frozen=True)
class ShownTimeline:
    duration_s: float
    kept: list[Span]
    crop: Box | None
    lanes: dict[str, list[Bar]]
    sightings: list[tuple[Sighting, Span]]

    @property
    def ticks(self) -> list[float]:
        return [self.duration_s * quarter / 4 for quarter in range(5)]


def of_original(clip: Clip, sightings: Sequence[Sighting]) -> ShownTimeline:
    kept, crop = (edit_list.kept, edit_list.crop) if (edit_list := clip.edit_list) else ([], None)
    placed = [(sighting, sighting.span) for sighting in sightings]
    return ShownTimeline(clip.duration_s or 0, kept, crop, cut_lanes(clip) | _lanes(placed, kept), placed)


def of_published(clip: Clip, sightings: Sequence[Sighting]) -> ShownTimeline:
    """It gives away nothing of what was cut."""
    assert clip.edit_list
    timeline = clip.edit_list.timeline
    whole = Span(0, timeline.cut_duration_s)
    placed = [(sighting, Span(*map(timeline.to_cut, sighting.span))) for sighting in sightings]
    return ShownTimeline(whole.end, [whole], None, _lanes(placed, [whole]), placed)


def _lanes(placed: list[tuple[Sighting, Span]], kept: list[Span]) -> dict[str, list[Bar]]:
    lanes: dict[str, list[Bar]] = {}
    for sighting, span in placed:
        is_heard = sighting.kind == Sighting.Kind.HEARD
        bars = (
            Bar(part, sighting.kind, f"{sighting.name} {sighting.kind}")
            for part in ([span] if is_heard else spans.clip_to(span, kept))
        )
        lanes.setdefault(f"♪ {sighting.name}" if is_heard else sighting.name, []).extend(bars)
    return lanes
