"""Where one thing is over time. Unlike a track's number, this means the same after the gate has run again."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from clips.editing.boxes import Box
from clips.editing.spans import Span

SAME_THING_IOU = 0.5
# A point is left out if it is this soon after the last one, and hardly differs.
THINNING_S, THINNING_IOU = 1.0, 0.8
# Another run may check a slightly earlier frame.
SLACK_S = 0.3


class Point(NamedTuple):
    source_s: float
    box: Box
    quality: float = 0.0


@dataclass(frozen=True)
class Trail:
    span: Span
    points: tuple[Point, ...]

    @classmethod
    def through(cls, points: Iterable[Point], end_s: float) -> "Trail":
        kept: list[Point] = []
        for point in points:
            last = kept[-1] if kept else None
            if (
                not last
                or point.source_s - last.source_s >= THINNING_S
                or point.box.iou(last.box) < THINNING_IOU
            ):
                kept.append(point)
        return cls(Span(kept[0].source_s, end_s), tuple(kept))

    def covers(self, source_s: float, box: Box) -> bool:
        if not self.span.start - SLACK_S <= source_s < self.span.end:
            return False
        after = bisect_left(self.points, source_s, key=lambda point: point.source_s)
        return any(box.iou(near.box) >= SAME_THING_IOU for near in self.points[max(0, after - 1) : after + 1])


def any_covers(trails: Iterable[Trail], source_s: float, box: Box) -> bool:
    return any(trail.covers(source_s, box) for trail in trails)


def share_covered(trails: Sequence[Trail], by: Sequence[Trail]) -> float:
    points = [point for trail in trails for point in trail.points]
    return sum(any_covers(by, point.source_s, point.box) for point in points) / max(1, len(points))
