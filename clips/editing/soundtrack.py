"""Lays out the published sound: the clip's own where that is clean, and a replacement elsewhere."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from statistics import median

from clips.editing import spans
from clips.editing.edit_list import AMBIENCE, CLIP, SoundPiece
from clips.editing.findings import LOUDNESS_STEP_S, Listening
from clips.editing.spans import EPSILON_S, Span
from clips.editing.timeline import Timeline
from clips.editing.tuning import Tuning

SHORTEST_DONOR_S = 2.0
# More repeats of the same few seconds sound like a loop.
MOST_REPEATS = 4
# A donor is clean sound from elsewhere in the clip, which fills the hole left by an unwanted sound. One that
# is 1 dB too loud or too quiet is rated the same as one that is this much farther away.
SECONDS_PER_DB = 4.0
SIMILAR_DB = 10.0
SURROUNDINGS_S = 2.0
# Generated ambience is made at AMBIENCE_DB, and played within QUIET_DB.
AMBIENCE_DB = -30.0
QUIET_DB = (-60.0, -45.0)
USUAL_DB = -50.0


@dataclass(frozen=True)
class Filler:
    """A recording from the user's filler folder, which has been listened to like any clip."""

    key: str
    clean: list[Span]
    loudness_db: float


@dataclass(frozen=True)
class Replacer:
    listening: Listening
    clean: list[Span]  # the clip's own sound that may be published in its place
    donors: list[Span]  # the part of that which may also fill a hole
    fillers: Sequence[Filler]
    tuning: Tuning

    def soundtrack(self, kept: Sequence[Span]) -> list[SoundPiece]:
        timeline = Timeline(kept)
        pieces = []
        for span in kept:
            to_cut_s = timeline.to_cut(span.start) - span.start
            own = spans.clip_to(span, self.clean)
            pieces += [SoundPiece(part.shifted(to_cut_s), CLIP, part.start) for part in own]
            for hole in spans.subtract([span], own):
                pieces += self._fill(hole, hole.shifted(to_cut_s))
        return sorted(pieces, key=lambda piece: piece.cut)

    def _fill(self, hole: Span, cut: Span) -> Iterator[SoundPiece]:
        level_db = self._level_around(hole)
        strategy = self.tuning.replacement
        if strategy != "filler_only" and (donors := self._donors_for(hole, level_db)):
            return _tile(cut, [(CLIP, donor, 0.0) for donor in donors])
        if strategy != "in_clip_only" and self.fillers:
            # Never louder than it was listened to.
            by_likeness = sorted(self.fillers, key=lambda filler: abs(filler.loudness_db - level_db))
            return _tile(
                cut,
                [
                    (filler.key, part, min(0.0, level_db - filler.loudness_db))
                    for filler in by_likeness
                    for part in filler.clean
                ],
            )
        gain_db = min(max(level_db, QUIET_DB[0]), QUIET_DB[1]) - AMBIENCE_DB
        return iter([SoundPiece(cut, AMBIENCE, cut.start, gain_db)])

    def _level_around(self, hole: Span) -> float:
        """The level of the nearest clean sound, since the hole's own level is that of the unwanted sound."""
        beside = spans.clip_to(Span(hole.start - SURROUNDINGS_S, hole.end + SURROUNDINGS_S), self.clean)
        nearest = beside or sorted(self.clean, key=lambda span: -span.overlap(hole))[:1]
        levels = [level for span in nearest for level in self._levels(span)]
        return median(levels) if levels else USUAL_DB

    def _donors_for(self, hole: Span, level_db: float) -> list[Span]:
        """The best first. Empty unless there is enough to fill the hole."""
        costs = {}
        for donor in self.donors:
            length_s = min(donor.length, hole.length)
            if length_s < min(SHORTEST_DONOR_S, hole.length):
                continue
            count = int(donor.length / max(length_s, SHORTEST_DONOR_S)) or 1
            # Counted from the end that is nearer the hole.
            for index in range(count):
                offset_s = index * max(length_s, SHORTEST_DONOR_S)
                start_s = (
                    donor.end - length_s - offset_s if donor.end <= hole.start else donor.start + offset_s
                )
                excerpt = Span(start_s, start_s + length_s)
                off_db = abs(median(self._levels(excerpt)) - level_db)
                if off_db <= SIMILAR_DB:
                    costs[excerpt] = -excerpt.overlap(hole) + SECONDS_PER_DB * off_db
        enough = spans.total(costs) * MOST_REPEATS >= hole.length
        return sorted(costs, key=costs.__getitem__) if enough else []

    def _levels(self, span: Span) -> list[float]:
        steps = slice(int(span.start / LOUDNESS_STEP_S), math.ceil(span.end / LOUDNESS_STEP_S))
        return self.listening.loudness_db[steps] or [USUAL_DB]


def _tile(cut: Span, excerpts: Sequence[tuple[str, Span, float]]) -> Iterator[SoundPiece]:
    at_s = cut.start
    for origin, excerpt, gain_db in cycle(excerpts):
        if cut.end - at_s <= EPSILON_S:
            return
        end_s = min(cut.end, at_s + excerpt.length)
        yield SoundPiece(Span(at_s, end_s), origin, excerpt.start, round(gain_db, 1))
        at_s = end_s
