"""Plans the next few minutes of reruns, so that the console can show them and an operator can change them."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, QuerySet

from clips.editing.spans import Span
from clips.media.encoding import KEYFRAME_S
from clips.models import Clip
from species.moments import ranking, scoring
from species.moments.ranking import Rarities, Rated
from streaming.models import Airing, Channel, PlannedRerun
from streaming.programme import choice
from streaming.programme.choice import Candidate, Played

AHEAD_S, MOST_PLANNED, FEWEST_PLANNED = 240, 40, 4
# Each choice is among this many of each kind, such as the starred clips, that have waited longest.
CHOICES, BEST_KNOWN, SEASON = 60, 500, timedelta(days=21)
RECENT_CLIPS = 4
# A large archive leaves half its own length between two showings, up to this.
LONGEST_GAP_S = 6 * 3600
# With next to no footage, the gap is shortened so that this share of the time is still footage.
LEAST_FOOTAGE = 1 / 8
# A visit that is longer than this and keeps still is trimmed to about this much.
LONG_VISIT_S, TRIMMED_S = 30, 20
TRIED_EVERY_S, COUNTED_EVERY_S = 5, 600


class Planner:
    def __init__(self) -> None:
        self._tried_at = self._counted_at = -math.inf
        self._rarities: Rarities | None = None
        self._best_clip_ids: list[int] = []

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._tried_at >= TRIED_EVERY_S

    def plan(self, channel: Channel, archive: QuerySet[Clip], busy: Collection[int], now: datetime) -> None:
        """`archive` is the clips that have aired and may again."""
        self._tried_at = time.monotonic()
        lengths = archive.order_by().values_list("kept_s", flat=True)[:2000]
        if not (archive_s := sum(lengths)):
            PlannedRerun.objects.all().delete()
            return
        least_gap_s = min(60 * channel.rerun_gap_min, archive_s / LEAST_FOOTAGE)
        # A small archive is spread over the gap, with cards between its clips.
        stretch = max(1, least_gap_s / archive_s)
        plan = _still_good(archive, now + timedelta(seconds=least_gap_s + 2 * AHEAD_S))
        ahead_s = stretch * sum(rerun.length_s for rerun in plan)
        if _is_enough(plan, ahead_s):
            return
        waiting = archive.filter(planned_rerun=None, air_request=None).exclude(pk__in=busy)
        if not waiting.exists():
            return
        candidates = self._candidates(waiting, now)
        played = _last_played(plan)
        usual_gap_s = max(least_gap_s, min(LONGEST_GAP_S, archive_s / 2))
        at = max(now, plan[-1].not_before + timedelta(seconds=stretch * plan[-1].length_s)) if plan else now
        while candidates and not _is_enough(plan, ahead_s):
            at = max(at, min(_free_from(candidate, least_gap_s, now) for candidate in candidates))
            if (at - now).total_seconds() > AHEAD_S + ahead_s:
                break
            free = [candidate for candidate in candidates if _free_from(candidate, least_gap_s, now) <= at]
            rested = [candidate for candidate in free if _free_from(candidate, usual_gap_s, now) <= at]
            chosen = choice.choose(rested or free, played[-RECENT_CLIPS:], at)
            rerun = candidates.pop(chosen)
            rerun.not_before = at if stretch > 1 else max(now, _free_from(chosen, least_gap_s, now))
            rerun.save()
            plan.append(rerun)
            played.append(chosen)
            at += timedelta(seconds=stretch * rerun.length_s)
            ahead_s += stretch * rerun.length_s

    def _candidates(self, waiting: QuerySet[Clip], now: datetime) -> dict[Candidate, PlannedRerun]:
        """Each with the unsaved rerun that would play it."""
        if not self._rarities or time.monotonic() - self._counted_at > COUNTED_EVERY_S:
            self._rarities, self._counted_at = Rarities(), time.monotonic()
            best = ranking.seen().filter(quality__isnull=False).order_by("-quality")
            self._best_clip_ids = list(best.values_list("clip", flat=True)[:BEST_KNOWN])
        clips = _shortlist(waiting, self._best_clip_ids, now)
        rated: dict[int, list[Rated]] = defaultdict(list)
        for rating in ranking.rate(ranking.seen().filter(clip__in=clips), self._rarities):
            rated[rating.sighting.clip_id].append(rating)
        candidates = {}
        for pk, clip in clips.items():
            species = frozenset(rating.sighting.species_id for rating in rated[pk])
            score = rated[pk][0].score if rated[pk] else scoring.score(0, 0, is_starred=bool(clip.starred_at))
            recorded_at = None if clip.time_doubtful else clip.recorded_at
            candidate = Candidate(species, clip.camera_id, pk, score, clip.aired_at or now, recorded_at)
            start_s, end_s = _part_to_play(clip, rated[pk])
            rerun = PlannedRerun(clip_id=pk, revision=clip.revision, start_s=start_s, end_s=end_s)
            candidates[candidate] = rerun
        return candidates


def _shortlist(waiting: QuerySet[Clip], best_ids: list[int], now: datetime) -> dict[int, Clip]:
    waiting = waiting.order_by("aired_at").defer("edit_list_json", "media_json")
    # Those that have waited longest may be one card's, and all of one species.
    longest = ranking.seen().filter(clip__in=list(waiting.values_list("pk", flat=True)[:CHOICES]))
    commonest = [pk for pk, _ in Counter(longest.values_list("species", flat=True)).most_common(1)]
    kinds = (
        waiting,
        waiting.exclude(Exists(ranking.seen().filter(clip=OuterRef("pk"), species__in=commonest))),
        waiting.filter(starred_at__isnull=False),
        waiting.filter(pk__in=best_ids),
        waiting.filter(recorded_at__month__in={(now + side * SEASON).month for side in (-1, 0, 1)}),
    )
    return {clip.pk: clip for kind in kinds for clip in kind[:CHOICES]}


def _is_enough(plan: list[PlannedRerun], ahead_s: float) -> bool:
    return len(plan) >= MOST_PLANNED or (len(plan) >= FEWEST_PLANNED and ahead_s >= AHEAD_S)


def _still_good(archive: QuerySet[Clip], latest_start: datetime) -> list[PlannedRerun]:
    planned = list(PlannedRerun.objects.all())
    clip_ids = [rerun.clip_id for rerun in planned]
    revisions = dict(archive.filter(pk__in=clip_ids).values_list("pk", "revision"))
    plan = [rerun for rerun in planned if revisions.get(rerun.clip_id) == rerun.revision]
    if plan and plan[0].not_before > latest_start:  # the clock has been set back
        plan = []
    if len(plan) < len(planned):
        PlannedRerun.objects.exclude(pk__in=[rerun.pk for rerun in plan]).delete()
    return plan


def _free_from(candidate: Candidate, gap_s: float, now: datetime) -> datetime:
    """A time that lies ahead is from before the clock was set back, and holds nothing up."""
    return now if candidate.aired_at > now else candidate.aired_at + timedelta(seconds=gap_s)


def _last_played(plan: list[PlannedRerun]) -> list[Played]:
    """The latest clips, as they will be once the plan has played."""
    aired = reversed(Airing.objects.values_list("clip", flat=True)[:RECENT_CLIPS])
    clip_ids = [*aired, *(rerun.clip_id for rerun in plan)][-RECENT_CLIPS:]
    species: dict[int, set[int]] = defaultdict(set)
    for clip_id, species_id in ranking.seen().filter(clip__in=clip_ids).values_list("clip", "species"):
        species[clip_id].add(species_id)
    cameras = dict(Clip.objects.filter(pk__in=clip_ids).values_list("pk", "camera"))
    return [Played(frozenset(species[pk]), cameras[pk]) for pk in clip_ids if pk in cameras]


def _part_to_play(clip: Clip, rated: list[Rated]) -> Span:
    """A part starts and ends on keyframes, so that it can be sent as it is."""
    is_still = all(rating.sighting.movement < scoring.STILL for rating in rated)
    is_one_species = len({rating.sighting.species_id for rating in rated}) == 1
    if not (clip.kept_s > LONG_VISIT_S and is_still and is_one_species):
        return Span(0, clip.kept_s)
    start_s = min(max(0, (sum(rated[0].cut) - TRIMMED_S) / 2), clip.kept_s - TRIMMED_S - 1)
    return Span(0, TRIMMED_S).shifted(start_s // KEYFRAME_S * KEYFRAME_S)
