"""A burst and the video that it triggered are one visit, so an animal that is in both counts once."""

from django.db.models import Q

from clips.models import Clip
from clips.models.footage import ClipQuerySet
from clips.publishing import policy
from species.models import Sighting
from species.taxonomy import lists


def mark_repeats(clips: ClipQuerySet) -> ClipQuerySet:
    """Returns these clips, and the other half of each one's visit."""
    videos = Clip.objects.filter(Q(pk__in=clips.exclude(triggered_by=None)) | Q(triggered_by__in=clips))
    pairs = list(videos.order_by().values_list("pk", "triggered_by"))
    for pair in pairs:
        sightings = Sighting.objects.filter(clip__in=pair)
        standing = policy.reportable().filter(pk__in=pair).exclude(status=Clip.Status.FAILED)
        told = list(sightings.current().filter(clip__in=standing).select_related("species", "clip__area"))
        repeats = [sighting.pk for sighting in told if any(_repeats(sighting, other) for other in told)]
        sightings.update(is_repeat=Q(pk__in=repeats) if repeats else False)
    partners = [pk for pair in pairs for pk in pair]
    return Clip.objects.filter(pk__in=[*clips.values_list("pk", flat=True), *partners]) if pairs else clips


def _repeats(sighting: Sighting, other: Sighting) -> bool:
    """The more exact name stands for both, or else the one that was announced or found first."""
    if sighting.clip_id == other.clip_id or sighting.kind != other.kind:
        return False
    if sighting.species_id == other.species_id:
        return (not other.revision, other.pk) < (not sighting.revision, sighting.pk)
    return lists.checklist_for(sighting.clip.area).is_within(other.species.name, sighting.species.name)
