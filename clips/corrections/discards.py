"""The discarded clips that Review has no question about, with the likeliest animal first."""

from collections.abc import Sequence

from clips.editing import animals
from clips.editing.boxes import WHOLE_FRAME
from clips.editing.corrections import Action
from clips.editing.edit_list import Question
from clips.editing.findings import Scan
from clips.editing.trails import Point
from clips.json_values import from_json
from clips.models import Clip, StageRun
from clips.models.footage import ClipQuerySet
from clips.pipeline import evidence

RANKED_AT_ONCE = 300
# The plan leaves a chance of 0, which marks a clip as not yet ranked.
LEAST_CHANCE = 0.001


def likeliest_first() -> ClipQuerySet:
    """It leaves out those in which an operator has marked a person."""
    clips = _discards().exclude(decisions__action=Action.PERSON)
    return clips.order_by("-animal_chance", "-pk")


def likeliest_animals(clips: Sequence[Clip]) -> dict[Clip, Point]:
    """Each one's best box, however faint. Without any, it is the whole of the middle picture."""
    best = {clip.pk: Point((clip.duration_s or 0) / 2, WHOLE_FRAME) for clip in clips}
    # As a subquery, or SQLite goes through every finished stage to find these clips'.
    scans = evidence.finished(Scan).filter(stage_run__in=StageRun.objects.filter(clip__in=best))
    for pk, data in scans.values_list("stage_run__clip", "data").iterator(20):
        for check in from_json(Scan, data).checks:
            for found in check.detections:
                if found.is_animal and not found.is_scenery and animals.chance_of(found) > best[pk].quality:
                    best[pk] = Point(check.source_s, found.box, animals.chance_of(found))
    return {clip: best[clip.pk] for clip in clips}


def rank_some() -> None:
    """The latest first, so that a new card need not wait for an old archive."""
    unranked = _discards().filter(animal_chance=0)
    clips = list(unranked.only("duration_s", "people_s")[:RANKED_AT_ONCE])
    for clip, animal in likeliest_animals(clips).items():
        # The finder takes people for animals, so its boxes say little where there is someone.
        clip.animal_chance = max(LEAST_CHANCE, animal.quality * (0.1 if clip.people_s else 1))
    unranked.bulk_update(clips, ["animal_chance"])


def _discards() -> ClipQuerySet:
    discarded = Clip.objects.filter(status=Clip.Status.DISCARDED, duration_s__isnull=False)
    return discarded.filter(question__in=["", Question.STUMP], superseded_by=None, original_deleted_at=None)
