"""Which compilations may go out."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from clips.publishing import policy
from species.sightings import never_aired
from streaming.models import Compilation, CompiledClip


def published_compilations() -> QuerySet[Compilation]:
    return Compilation.objects.exclude(is_withheld())


def withheld_compilations() -> QuerySet[Compilation]:
    return Compilation.objects.filter(is_withheld())


def is_withheld() -> Exists:
    return Exists(withdrawn_parts().filter(compilation=OuterRef("pk")))


def withdrawn_parts() -> QuerySet[CompiledClip]:
    """Compilations' clips that have since been pulled, held, cut differently or kept off the air."""
    # A clip that a retention rule has deleted is no reason to withhold a compilation.
    is_out = policy.is_published("clip") | Q(clip__expired_at__isnull=False, clip__pulled_at=None)
    may_air = ~Exists(never_aired.kept_off_air().filter(pk=OuterRef("clip")))
    return CompiledClip.objects.exclude(is_out, may_air, revision=F("clip__revision"))
