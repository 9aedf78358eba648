"""Camtrap DP's deployments: one for each period in which a camera was watching from one place."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise, starmap

from clips.editing import spans
from clips.editing.spans import Span
from clips.models import Camera
from clips.models.areas import Position
from clips.models.footage import ClipQuerySet
from species.reports import effort
from species.reports.scope import Scope

# A clip may begin this long before the first date, or the first minute of a connection.
REACH_S = 600
RECORDED = "As the operator or the camera's connection recorded it."
INFERRED = "Inferred from the camera's footage and card imports."
LEFT_OVER = "Not effort: footage whose time is doubtful, or from when the camera was marked as not working."


@dataclass
class Deployment:
    id: str
    camera: Camera
    span: Span  # in Unix time
    comment: str
    position: Position

    def time_at(self, unix_s: float) -> datetime:
        return datetime.fromtimestamp(unix_s, self.camera.area.zone)


class Deployments:
    """All the deployments of a scope. Each is widened until it holds the whole of its clips."""

    def __init__(self, scope: Scope, clips: ClipQuerySet) -> None:
        self._cameras = scope.cameras().in_bulk()
        self._periods: dict[int, list[tuple[Span, Deployment]]] = defaultdict(list)
        self._left_over: dict[str, Deployment] = {}
        for pk, found in effort.by_camera(scope).items():
            camera = self._cameras[pk]
            parts = [(part, RECORDED) for part in _split_at_moves(found.recorded, camera)]
            parts += [(part, INFERRED) for part in _split_at_moves(found.inferred, camera)]
            for number, (span, comment) in enumerate(sorted(parts), 1):
                position = camera.position_at(datetime.fromtimestamp(sum(span) / 2, UTC))
                deployment = Deployment(f"camera-{pk}-{number}", camera, span, comment, position)
                self._periods[pk].append((span, deployment))
        rows = clips.values_list("camera", "recorded_at", "filmed_s", "time_doubtful")
        for pk, at, filmed_s, is_doubtful in rows.iterator():
            deployment = self.holding(pk, at, is_doubtful=is_doubtful)
            filmed = Span(at.timestamp(), at.timestamp() + (filmed_s or 0) + 1)
            (deployment.span,) = spans.merge([deployment.span, filmed], float("inf"))

    def __iter__(self) -> Iterator[Deployment]:
        yield from (deployment for periods in self._periods.values() for _, deployment in periods)
        yield from self._left_over.values()

    def holding(self, camera_id: int, at: datetime, *, is_doubtful: bool = False) -> Deployment:
        periods, at_s = [] if is_doubtful else self._periods[camera_id], at.timestamp()
        index = bisect_right(periods, at_s, key=lambda pair: pair[0].start)
        near = [
            (max(span.start - at_s, at_s - span.end), deployment)
            for span, deployment in periods[max(0, index - 1) : index + 1]
        ]
        position = (camera := self._cameras[camera_id]).position_at(at)
        if within_reach := [pair for pair in near if pair[0] <= REACH_S and pair[1].position == position]:
            return min(within_reach, key=lambda pair: pair[0])[1]
        name = f"camera-{camera_id}{position.suffix}-other"
        new = Deployment(name, camera, Span(at_s, at_s + 1), LEFT_OVER, position)
        return self._left_over.setdefault(name, new)


def _split_at_moves(periods: list[Span], camera: Camera) -> Iterator[Span]:
    moves = [former.until.timestamp() for former in camera.moves]
    for start, end in periods:
        yield from starmap(Span, pairwise([start, *(at_s for at_s in moves if start < at_s < end), end]))
