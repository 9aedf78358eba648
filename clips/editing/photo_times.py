"""When each photo of a burst or time-lapse was taken, and where it lies in its clip's source time.

Photos follow each other in source time, each with a stretch of the same length. So all that works on a
video's source time works on photos too. "Filmed time" is the real time since the first photo.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

from clips.editing import spans
from clips.editing.spans import Span

MOST_IN_A_BURST = 20
# A time-lapse with more photos than a burst shows each briefly, and with no movement.
SHOWN_S, BRIEFLY_S = 3.0, 1.0
# The filmed time that one photo stands for.
EXPOSURE_S = 0.1


@dataclass(frozen=True)
class PhotoTimes:
    taken_s: tuple[float, ...]  # in filmed time
    is_time_lapse: bool = False  # they are the frames of one video

    def __len__(self) -> int:
        return len(self.taken_s)

    @property
    def is_brief(self) -> bool:
        return len(self) > MOST_IN_A_BURST

    @property
    def shown_s(self) -> float:
        return BRIEFLY_S if self.is_brief else SHOWN_S

    @property
    def frame_rate(self) -> Fraction:
        return Fraction(10 if self.is_brief else 30)

    @property
    def duration_s(self) -> float:
        return len(self) * self.shown_s

    @property
    def filmed_s(self) -> float:
        return self.taken_s[-1] + EXPOSURE_S

    def span_of(self, index: int) -> Span:
        return Span(index * self.shown_s, (index + 1) * self.shown_s)

    def spans_of(self, indices: Iterable[int]) -> list[Span]:
        return spans.merge(map(self.span_of, indices))

    def index_at(self, source_s: float) -> int:
        return min(len(self) - 1, max(0, int((source_s + spans.EPSILON_S) / self.shown_s)))

    def touched_by(self, source_spans: Iterable[Span]) -> set[int]:
        merged = spans.merge(source_spans)
        return {index for index in range(len(self)) if spans.clip_to(self.span_of(index), merged)}

    def filmed(self, index: int) -> Span:
        return Span(self.taken_s[index], self.taken_s[index] + EXPOSURE_S)

    def taken_during(self, filmed_spans: Iterable[Span]) -> set[int]:
        merged = spans.merge(filmed_spans)
        return {index for index in range(len(self)) if spans.clip_to(self.filmed(index), merged)}

    def bursts_touched_by(self, source_spans: Iterable[Span], gap_s: float) -> list[Span]:
        """In filmed time, each from its first photo to its last."""
        touched = self.touched_by(source_spans)
        return [
            Span(self.filmed(burst[0]).start, self.filmed(burst[-1]).end)
            for burst in self._bursts(gap_s)
            if touched.intersection(burst)
        ]

    def bursts_during(self, filmed_spans: Iterable[Span], gap_s: float) -> list[Span]:
        """In source time: the whole of each burst that goes on during some of that filmed time."""
        merged = spans.merge(filmed_spans)
        return self.spans_of(
            index
            for burst in self._bursts(gap_s)
            if spans.clip_to(Span(self.filmed(burst[0]).start, self.filmed(burst[-1]).end), merged)
            for index in burst
        )

    def _bursts(self, gap_s: float) -> Iterator[range]:
        first = 0
        for index in range(1, len(self)) if self.is_time_lapse else ():
            if self.taken_s[index] - self.taken_s[index - 1] > gap_s or index - first == MOST_IN_A_BURST:
                yield range(first, index)
                first = index
        yield range(first, len(self))
