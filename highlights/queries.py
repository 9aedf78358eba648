from django.db.models import Exists, F, OuterRef, QuerySet

from highlights.models import Highlight
from species.sightings.never_aired import airable


def published_highlights() -> QuerySet[Highlight]:
    return Highlight.objects.filter(
        Exists(airable().filter(pk=OuterRef("clip"))), revision=F("clip__revision")
    )
