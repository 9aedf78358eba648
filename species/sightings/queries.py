"""Which sightings may be shown to others."""

from django.db.models import Exists, OuterRef

from clips.publishing import policy
from species.models import Sighting, SightingQuerySet


def reportable() -> SightingQuerySet:
    """Those that may be given in words. Their pictures are another question."""
    return Sighting.objects.current().filter(Exists(policy.reportable().filter(pk=OuterRef("clip"))))


def with_published_pictures() -> SightingQuerySet:
    return Sighting.objects.current().filter(
        policy.is_current(policy.publishable(), "clip", "pictures_revision")
    )


def best_first() -> SightingQuerySet:
    """The sightings in published clips, with the best pictures first."""
    return Sighting.objects.current().filter(policy.is_published("clip")).order_by("-merit", "pk")
