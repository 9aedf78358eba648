"""What waits at each stage and in each area, and how long it will take."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, F, Sum
from django.utils import timezone

from clips.models import Area, Pause, Rerun, StageRun
from clips.models.stages import Stage
from clips.pipeline.sending import queue_of

# A stage's speed is judged from its part in this many of the latest rows.
RECENT_ROWS = 500
State = StageRun.State


@dataclass(frozen=True)
class StageDepth:
    stage: Stage
    waiting: int
    running: int
    is_paused: bool


@dataclass(frozen=True)
class Running:
    row: StageRun
    left_s: float | None


@dataclass(frozen=True)
class Backlog:
    stages: list[StageDepth]
    areas: list[tuple[Area, int]]
    running: list[Running]
    clips: int
    reruns: int
    left_s: float | None  # None until there is something to judge the speed by


def measure() -> Backlog:
    rows = StageRun.objects.order_by()
    due = rows.due().values_list("stage", "state").annotate(Count("pk"))
    depths = Counter({(stage, state): count for stage, state, count in due})
    paused = set(Pause.objects.values_list("stage", flat=True))
    by_area = dict(rows.unfinished().values_list("clip__area").annotate(Count("clip", distinct=True)))
    with_clips = rows.select_related("clip").defer("clip__edit_list_json")
    running = list(with_clips.filter(state=State.RUNNING).order_by("pk"))

    paces = _paces_so_far(running) | _paces()
    footage_left = Sum(F("clip__duration_s") * (1 - F("progress")), default=0)
    of_running = rows.unfinished().filter(clip__in=[row.clip_id for row in running])
    clip_left, queue_left = Counter[int](), Counter[str]()
    for clip_id, stage, seconds in of_running.values_list("clip", "stage").annotate(left=footage_left):
        clip_left[clip_id] += seconds * paces.get(stage, 0)
    for stage, seconds in rows.unfinished().values_list("stage").annotate(left=footage_left):
        queue_left[queue_of(stage)] += seconds * paces.get(stage, 0)
    left_s = max([0, *queue_left.values(), *clip_left.values()])  # the queues run side by side
    is_known = Stage.GATE in paces

    return Backlog(
        stages=[
            StageDepth(stage, depths[stage, State.PENDING], depths[stage, State.RUNNING], stage in paused)
            for stage in Stage
        ],
        areas=[(area, by_area.get(area.pk, 0)) for area in Area.objects.all()],
        running=[Running(row, clip_left[row.clip_id] if is_known else None) for row in running],
        clips=sum(by_area.values()),
        reruns=Rerun.objects.values("clip").distinct().count(),
        left_s=left_s if is_known else None,
    )


def _paces() -> dict[str, float]:
    """Seconds of work for each second of footage."""
    latest = StageRun.objects.filter(state=State.DONE).order_by("-pk").values("pk")[:RECENT_ROWS]
    rows = StageRun.objects.filter(pk__in=latest, clip__duration_s__gt=0).order_by().values_list("stage")
    return dict(rows.annotate(pace=Sum("seconds") / Sum("clip__duration_s")))


def _paces_so_far(running: list[StageRun]) -> dict[str, float]:
    """Judged from stages that are still running, since none has finished before the very first clip."""
    return {
        row.stage: (timezone.now() - row.started_at).total_seconds() / (row.progress * row.clip.duration_s)
        for row in running
        if row.started_at and row.clip.duration_s and row.progress > 0.1
    }
