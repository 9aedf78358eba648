"""A burst and the video that it triggered are one visit, so an animal in both is told of once."""

from django.db.models import Q

from clips.models import Clip
from clips.models.footage import ClipQuerySet
from clips.publishing import policy
from species.models import Sighting
from species.taxonomy import lists


def with_partners(clips: ClipQuerySet) -> ClipQuerySet:
    pairs = clips.filter(Q(triggered_by__isnull=False) | Q(triggered__isnull=False))
    partners = [by or video for by, video in pairs.order_by().values_list("triggered_by", "triggered")]
    return Clip.objects.filter(pk__in=[*clips.values_list("pk", flat=True), *partners]) if partners else clips


def note_if_repeat(sighting: Sighting) -> bool:
    """Call it before announcing one. It repeats the other clip's sighting of the same or a narrower name."""
    clip, name = sighting.clip, sighting.species.name
    is_partner = Q(pk=clip.triggered_by_id or 0) | Q(triggered_by=clip)
    told = Sighting.objects.current().filter(
        clip__in=policy.reportable().filter(is_partner), kind=sighting.kind, revision__gt=0
    )
    names = list(told.values_list("species__name", flat=True))
    is_repeat = any(other == name or lists.checklist_for(clip.area).is_within(other, name) for other in names)
    if is_repeat != sighting.is_repeat:
        Sighting.objects.filter(pk=sighting.pk).update(is_repeat=is_repeat)
    return is_repeat
