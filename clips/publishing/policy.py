"""Decides what may be published. Ask just before sending, since the answer can change while work waits."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from clips.models import Clip, Output, Rerun
from clips.models.footage import IS_HELD, ClipQuerySet


def publishable() -> ClipQuerySet:
    """Not held, pulled or withheld until a re-run, and with a video made from the current edit list."""
    return Clip.objects.filter(
        ~IS_HELD,
        ~_is_withheld_until_rerun("pk"),
        ~Q(status__in=[Clip.Status.DISCARDED, Clip.Status.FAILED]),
        pulled_at=None,
        outputs__kind=Output.Kind.VIDEO,
        outputs__revision=F("revision"),
        outputs__withdrawn=False,
    )


def reportable() -> ClipQuerySet:
    """The clips whose sightings may be told in words, even where there is no video to show.

    Examples are a bird heard in a discarded clip, and a fox whose video a retention rule has deleted.
    """
    return Clip.objects.filter(~IS_HELD, pulled_at=None, superseded_by=None)


def is_published(clip_field: str = "pk") -> Exists:
    """The same test, as a filter for rows that refer to a clip."""
    return Exists(publishable().filter(pk=OuterRef(clip_field)))


def published_outputs() -> QuerySet[Output]:
    return Output.objects.filter(is_published("clip"), revision=F("clip__revision"))


def published_key(clip_id: int, kind: str) -> str | None:
    """The stored file, or None if it may not go out."""
    return published_outputs().filter(clip=clip_id, kind=kind).values_list("key", flat=True).first()


def outputs_for_operators() -> QuerySet[Output]:
    """Operators also see held and pulled clips. They see an outdated cut only if it is the last copy."""
    is_current = Q(withdrawn=False, revision=F("clip__revision")) & ~_is_withheld_until_rerun("clip")
    is_last_copy = Q(clip__original_deleted_at__isnull=False) | Q(clip__status=Clip.Status.FAILED)
    return Output.objects.filter(is_current | is_last_copy)


def _is_withheld_until_rerun(clip_field: str) -> Exists:
    return Exists(Rerun.objects.filter(clip=OuterRef(clip_field), withholds=True))
