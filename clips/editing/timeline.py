"""Maps between source time (the original's) and cut time (the published clip's)."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from clips.editing import spans
from clips.editing.spans import Span


class Timeline:
    def __init__(self, kept: Sequence[Span]) -> None:
        self._kept = spans.merge(kept)
        self._cut_starts = [0.0, *accumulate(span.length for span in self._kept)]

    @property
    def cut_duration_s(self) -> float:
        return self._cut_starts[-1]

    def to_cut(self, source_s: float) -> float:
        """A moment that was removed maps to the place of its cut."""
        index = bisect_right(self._kept, source_s, key=lambda span: span.start) - 1
        if index < 0:
            return 0.0
        span = self._kept[index]
        return self._cut_starts[index] + min(source_s, span.end) - span.start

    def to_source(self, cut_s: float) -> float:
        index = min(bisect_right(self._cut_starts, cut_s), len(self._kept)) - 1
        return self._kept[index].start + cut_s - self._cut_starts[index]

    def spans_to_cut(self, source_spans: Iterable[Span]) -> list[Span]:
        return spans.merge(Span(self.to_cut(start), self.to_cut(end)) for start, end in source_spans)
