"""The discarded clips that Review has no question about, with the likeliest animal first."""

from clips.editing import animals
from clips.editing.boxes import WHOLE_FRAME
from clips.editing.corrections import Action
from clips.editing.edit_list import Question
from clips.editing.findings import Scan
from clips.editing.trails import Point
from clips.json_values import from_json
from clips.models import Clip
from clips.models.footage import ClipQuerySet
from clips.pipeline import evidence

RANKED_AT_ONCE = 300
# The plan leaves a chance of 0, which marks a clip as not yet ranked.
LEAST_CHANCE = 0.001


def likeliest_first() -> ClipQuerySet:
    """It leaves out those in which an operator has marked a person."""
    clips = _discards().exclude(decisions__action=Action.PERSON)
    return clips.order_by("-animal_chance", "-pk")


def likeliest_animal(clip: Clip) -> Point:
    """The models' best box, however faint. Without one, it is the whole of the middle picture."""
    checks = (check for row in evidence.rows(clip, Scan) for check in from_json(Scan, row.data).checks)
    points = (
        Point(check.source_s, found.box, animals.chance_of(found))
        for check in checks
        for found in check.detections
        if found.is_animal and not found.is_scenery
    )
    middle = Point((clip.duration_s or 0) / 2, WHOLE_FRAME)
    return max(points, key=lambda point: point.quality, default=middle)


def rank_some() -> None:
    """The latest first, so that a new card need not wait for an old archive."""
    unranked = _discards().filter(animal_chance=0)
    for clip in list(unranked.only("duration_s", "run", "people_s")[:RANKED_AT_ONCE]):
        # The finder takes people for animals, so its boxes say little where there is someone.
        chance = likeliest_animal(clip).quality * (0.1 if clip.people_s else 1)
        unranked.filter(pk=clip.pk, run=clip.run).update(animal_chance=max(LEAST_CHANCE, chance))


def _discards() -> ClipQuerySet:
    discarded = Clip.objects.filter(status=Clip.Status.DISCARDED, duration_s__isnull=False)
    return discarded.filter(question__in=["", Question.STUMP], superseded_by=None, original_deleted_at=None)
