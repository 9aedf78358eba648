"""Decides what may be published. Ask just before sending, since the answer can change while work waits."""

from functools import cache

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from clips.editing.corrections import HIDES_MORE
from clips.models import Clip, Output, Rerun
from clips.models.footage import IS_HELD, ClipQuerySet


def objections() -> dict[str, Q]:
    """What keeps back everything that was ever made from a clip. Each is under its words for the user."""
    return {
        "A clip in it has been taken down.": ~Q(pulled_at=None),
        "A clip in it is held, as it may show a person.": IS_HELD,
        "A clip in it has been replaced by its whole file.": ~Q(superseded_by=None),
        "A clip in it could not be checked again.": Q(status=Clip.Status.FAILED),
        HIDES_MORE: Q(_is_withheld_until_rerun("pk")),
    }


def publishable() -> ClipQuerySet:
    """The clips that have no objection, and have a video that was made from the current edit list."""
    return _publishable().all()


@cache  # as building the query takes longer than running it
def _publishable() -> ClipQuerySet:
    return Clip.objects.filter(
        *(~objection for objection in objections().values()),
        ~Q(status=Clip.Status.DISCARDED),
        outputs__kind=Output.Kind.VIDEO,
        outputs__revision=F("revision"),
        outputs__withdrawn=False,
    )


def is_current(among: ClipQuerySet, clip_field: str = "clip", revision_field: str = "revision") -> Exists:
    """A filter for outputs that were made from one of those clips, as it is cut now."""
    return Exists(among.filter(pk=OuterRef(clip_field), revision=OuterRef(revision_field)))


def reportable() -> ClipQuerySet:
    """The clips whose sightings may be told in words, even where there is no video to show.

    Examples are a bird heard in a discarded clip, and a fox whose video a retention rule has deleted.
    """
    return Clip.objects.filter(~IS_HELD, pulled_at=None, superseded_by=None)


def is_published(clip_field: str = "pk") -> Exists:
    """The same test, as a filter for rows that refer to a clip."""
    return Exists(publishable().filter(pk=OuterRef(clip_field)))


def published_outputs() -> QuerySet[Output]:
    return _published_outputs().all()


@cache
def _published_outputs() -> QuerySet[Output]:
    return Output.objects.filter(is_current(publishable()))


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
