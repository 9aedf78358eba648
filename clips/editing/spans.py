"""Stretches of time, in seconds. Each function that returns a list returns it sorted and disjoint."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# Far below one audio sample; absorbs the rounding of float arithmetic.
EPSILON_S = 1e-6


class Span(NamedTuple):
    start: float
    end: float

    @property
    def length(self) -> float:
        return self.end - self.start

    def shifted(self, by_s: float) -> "Span":
        return Span(self.start + by_s, self.end + by_s)

    def overlap(self, other: "Span") -> float:
        """Seconds in common; negative for the gap between spans that do not meet."""
        return min(self.end, other.end) - max(self.start, other.start)


def merge(spans: Iterable[Span], bridge_s: float = 0.0) -> list[Span]:
    """Join spans that touch, or that are less than `bridge_s` apart."""
    merged: list[Span] = []
    for span in sorted(span for span in spans if span.length > EPSILON_S):
        if merged and span.start - merged[-1].end < max(bridge_s, EPSILON_S):
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged


def pad(spans: Iterable[Span], before_s: float, after_s: float) -> list[Span]:
    return merge(Span(span.start - before_s, span.end + after_s) for span in spans)


def clip_to(window: Span, merged: Sequence[Span]) -> list[Span]:
    """The parts of `merged`, which is already sorted and disjoint, that lie in `window`."""
    parts = []
    for index in range(bisect_right(merged, window.start, key=lambda span: span.end), len(merged)):
        span = merged[index]
        if span.start >= window.end:
            break
        if span.overlap(window) > EPSILON_S:
            parts.append(Span(max(span.start, window.start), min(span.end, window.end)))
    return parts


def intersect(spans: Iterable[Span], others: Iterable[Span]) -> list[Span]:
    merged = merge(others)
    return [part for span in merge(spans) for part in clip_to(span, merged)]


def subtract(spans: Iterable[Span], removed: Iterable[Span]) -> list[Span]:
    edges = [float("-inf"), *(edge for span in merge(removed) for edge in span), float("inf")]
    return intersect(spans, map(Span, edges[::2], edges[1::2]))


def total(spans: Iterable[Span]) -> float:
    return sum(span.length for span in merge(spans))


def moment(at_s: float) -> Span:
    """An instant, with enough length to be clipped and merged like any span."""
    return Span(at_s, at_s + 0.01)
