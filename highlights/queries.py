from django.db.models import QuerySet

from clips.publishing import policy
from highlights.models import Highlight
from species.sightings.never_aired import airable


def published_highlights() -> QuerySet[Highlight]:
    return Highlight.objects.filter(policy.is_current(airable()))
