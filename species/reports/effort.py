"""When each camera was watching: as an operator or its connection recorded, or else as its footage suggests.

Spans here are in Unix time.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from functools import cached_property
from itertools import pairwise
from zoneinfo import ZoneInfo

from django.db.models import OuterRef, Q, Subquery
from django.utils import timezone

from clips.editing import spans
from clips.editing.spans import Span
from clips.models import CameraPeriod, CardImport, Clip
from species.reports.scope import Scope

DAY_S = 86_400
# Footage this near to a recorded period widens it, since a period is often given in whole days.
SLACK_S = DAY_S
# A camera with no footage for longer than this is not taken to have been out.
LONGEST_QUIET_S = 31 * DAY_S
Kind = CameraPeriod.Kind


@dataclass(frozen=True)
class Effort:
    zone: ZoneInfo
    recorded: list[Span]
    inferred: list[Span]

    @property
    def days(self) -> float:
        return self._days_in(self._all)

    @property
    def inferred_days(self) -> float:
        return self._days_in(self.inferred)

    def includes(self, at: datetime) -> bool:
        return bool(spans.clip_to(spans.moment(at.timestamp()), self._all))

    @cached_property
    def _all(self) -> list[Span]:
        return spans.merge([*self.recorded, *self.inferred])

    def local(self, span: Span) -> tuple[datetime, datetime]:
        return datetime.fromtimestamp(span.start, self.zone), datetime.fromtimestamp(span.end, self.zone)

    def _days_in(self, times: Iterable[Span]) -> float:
        """By the wall clock, so that the day on which summer time starts is a whole one."""
        return sum((end - start).total_seconds() for start, end in map(self.local, times)) / DAY_S


def by_camera(scope: Scope) -> dict[int, Effort]:
    if not (windows := {camera.pk: scope.window(camera.area) for camera in scope.cameras()}):
        return {}
    first, last = (datetime.fromtimestamp(pick(map(pick, windows.values())), UTC) for pick in (min, max))
    now, margin = timezone.now(), timedelta(seconds=LONGEST_QUIET_S + SLACK_S)

    periods: dict[tuple[int, str], list[Span]] = defaultdict(list)
    nearby = CameraPeriod.objects.filter(Q(end=None) | Q(end__gte=first - margin), start__lte=last + margin)
    for camera_id, kind, start, end in nearby.values_list("camera", "kind", "start", "end"):
        periods[camera_id, kind].append(Span(start.timestamp(), (end or max(now, start)).timestamp()))
    trusted = Clip.objects.exclude(time_doubtful=True).order_by()
    within = trusted.filter(recorded_at__range=(first, last), camera__in=windows)
    footage = _by_camera(within.values_list("camera", "recorded_at"))
    read = CardImport.objects.filter(started_at__range=(first - margin, last + margin))
    imports = _by_camera(read.values_list("camera", "started_at"))

    own = trusted.filter(camera=OuterRef("pk")).values("recorded_at")
    before = Subquery(own.filter(recorded_at__lt=first).order_by("-recorded_at")[:1])
    after = Subquery(own.filter(recorded_at__gt=last).order_by("recorded_at")[:1])
    efforts = {}
    for camera in scope.cameras().filter(pk__in=windows).annotate(before=before, after=after):
        pk, zone = camera.pk, camera.area.zone
        given = spans.merge([*periods[pk, Kind.OUT], *periods[pk, Kind.CONNECTED]])
        times = [*footage[pk], *(moment.timestamp() for moment in (camera.before, camera.after) if moment)]
        recorded = _widened(given, sorted(times))
        inferred = spans.subtract(infer(times, imports[pk], given, zone), recorded)
        window = Span(windows[pk].start, min(windows[pk].end, now.timestamp()))
        working = spans.subtract(spans.merge([window]), spans.merge(periods[pk, Kind.NOT_WORKING]))
        efforts[pk] = Effort(zone, spans.intersect(recorded, working), spans.intersect(inferred, working))
    return efforts


def infer(
    footage: Iterable[float], imports: Sequence[float], recorded: Sequence[Span], zone: ZoneInfo
) -> list[Span]:
    """The days of footage that no period accounts for, those in between, and on until the card was read."""
    explained = spans.pad(recorded, SLACK_S, SLACK_S)
    starts, times = [span.start for span in explained], sorted(footage)

    def is_unexplained(start_s: float, end_s: float) -> bool:
        index = bisect_right(starts, end_s)
        return not index or explained[index - 1].end < start_s

    found = []
    for at_s, next_s in pairwise([*times, float("inf")]):
        if is_unexplained(at_s, at_s):
            known = [next_s] if next_s - at_s <= LONGEST_QUIET_S else imports
            soon = (known_s for known_s in known if 0 < known_s - at_s <= LONGEST_QUIET_S)
            end_s = min((known_s for known_s in soon if is_unexplained(at_s, known_s)), default=at_s)
            found.append(Span(at_s, end_s + 0.01))
    days = (Span(_midnight(start, zone), _midnight(end, zone, 1)) for start, end in spans.merge(found))
    return spans.merge(days)


def _widened(periods: Sequence[Span], footage: Sequence[float]) -> list[Span]:
    reached = []
    for start, end in periods:
        near = footage[bisect_left(footage, start - SLACK_S) : bisect_right(footage, end + SLACK_S)]
        reached.append(Span(min(start, near[0]), max(end, near[-1] + 1)) if near else Span(start, end))
    return spans.merge(reached)


def _midnight(at_s: float, zone: ZoneInfo, days_later: int = 0) -> float:
    day = datetime.fromtimestamp(at_s, zone).date() + timedelta(days=days_later)
    return datetime.combine(day, time.min, zone).timestamp()


def _by_camera(rows: Iterable[tuple[int, datetime]]) -> dict[int, list[float]]:
    times = defaultdict(list)
    for camera_id, at in rows:
        times[camera_id].append(at.timestamp())
    return times
