"""Applies the rules to a clip's sightings. The answer depends on recording times, not on arrival order."""

from datetime import timedelta

from django.db.models import Q, QuerySet

from clips.editing.spans import Span
from clips.editing.tuning import Tuning
from clips.media.probe import MAX_DURATION_S
from clips.media.recording_time import moment_in
from clips.models import Clip
from highlights import rules
from highlights.models import Highlight
from species.models import Sighting, Species
from species.moments import ranking
from species.taxonomy import lists
from species.taxonomy.tree import Checklist, is_vague


def moments_of(clip: Clip, tuning: Tuning) -> list[rules.Moment]:
    edit_list = clip.edit_list
    if not (edit_list and edit_list.kept):
        return []
    # Turning highlights off stops new ones, but removes none.
    if clip.highlights.exclude(reasons=[rules.Reason.BY_HAND]).exists():
        tuning = tuning.overridden({"highlights": True})
    allowlist = lists.Selection(tuning.highlight_species, clip.area)
    checklist = lists.checklist_for(clip.area)
    stretches = [
        rules.Stretch(
            sighting.species.name,
            sighting.species.scientific_name,
            sighting.span,
            sighting.confidence,
            sighting.is_confirmed,
            allowlist.includes(sighting.species.name, sighting.species.scientific_name),
            _is_new(sighting, clip, checklist, tuning),
        )
        for sighting in ranking.seen().filter(clip=clip).select_related("species")
    ]
    hand_picked = [Span(*times) for times in clip.hand_picked.values_list("source_start_s", "source_end_s")]
    found = rules.moments(stretches, hand_picked, edit_list.kept, tuning)
    return rules.edited(found, [edit.as_value() for edit in clip.highlight_edits.all()], edit_list.kept)


def possibly_affected_by(clip: Clip, tuning: Tuning) -> QuerySet[Clip]:
    """Later clips that may have gained or lost a first sighting: those with one, and each species' next."""
    if not clip.sightings.filter(kind=Sighting.Kind.SEEN).exists():  # withdrawn ones count here
        return Clip.objects.none()
    until = clip.recorded_at + timedelta(days=tuning.new_species_days, seconds=MAX_DURATION_S)
    later = clip.area.clips.filter(recorded_at__range=(clip.recorded_at, until)).exclude(pk=clip.pk)
    sightings = ranking.seen().filter(clip__in=later).order_by("clip__recorded_at", "clip__sha256")
    species_ids = sightings.order_by().values_list("species", flat=True).distinct()
    next_of_each = [sightings.filter(species=pk).values_list("clip", flat=True)[0] for pk in species_ids]
    firsts = Highlight.objects.filter(reasons__icontains=rules.Reason.NEW_SPECIES).values("clip")
    return later.filter(Q(pk__in=next_of_each) | Q(pk__in=firsts))


def _is_new(sighting: Sighting, clip: Clip, checklist: Checklist, tuning: Tuning) -> bool:
    name = sighting.species.name
    if is_vague(name):
        return False
    # "Fox" is no news after a Red Fox.
    names = Species.objects.values_list("pk", "name")
    same = [pk for pk, other in names if other == name or checklist.is_within(other, name)]
    own = (moment_in(clip.recorded_at, sighting.source_start_s), clip.sha256)
    since = own[0] - timedelta(days=tuning.new_species_days)
    nearby = ranking.seen().filter(
        species__in=same,
        clip__area=clip.area_id,
        clip__recorded_at__range=(since - timedelta(seconds=MAX_DURATION_S), own[0]),
    )
    rows = nearby.values_list("clip__recorded_at", "source_start_s", "clip__sha256")
    rows = rows.order_by("-clip__recorded_at")
    # The hash settles a tie the same way in whatever order the clips came.
    times = ((moment_in(recorded_at, start_s), sha256) for recorded_at, start_s, sha256 in rows.iterator(50))
    return not any(since <= other[0] and other < own for other in times)
