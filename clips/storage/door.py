"""The one door out. Ask it when sending, not when queuing."""

from django.db.models import Exists, F, OuterRef, Q

from clips.models import Clip, Output, Rerun
from clips.models.footage import IS_HELD, ClipQuerySet
from clips.storage import store


def publishable() -> ClipQuerySet:
    """Not held, pulled or due for a new mask, and with a video made from the current edit list."""
    return Clip.objects.filter(
        ~IS_HELD,
        ~Exists(Rerun.objects.filter(clip=OuterRef("pk"), withholds=True)),
        ~Q(status__in=[Clip.Status.DISCARDED, Clip.Status.FAILED]),
        pulled_at=None,
        outputs__kind=Output.Kind.VIDEO,
        outputs__revision=F("revision"),
        outputs__withdrawn=False,
    )


def is_open(clip_field: str = "pk") -> Exists:
    """The same test, as a filter for rows that refer to a clip."""
    return Exists(publishable().filter(pk=OuterRef(clip_field)))


def key_for(clip_id: int, kind: str) -> str | None:
    """The stored file, or None if it may not go out."""
    allowed = Output.objects.filter(
        clip__in=publishable().filter(pk=clip_id), kind=kind, revision=F("clip__revision")
    )
    return allowed.values_list("key", flat=True).first()


def key_to_write(clip: Clip, kind: Output.Kind) -> str:
    # By run, so that a worker that has been overtaken cannot write over its successor's file.
    return f"{store.folder_for('clips', clip.pk)}/{clip.run}/{kind.value}"


def record(clip: Clip, kind: Output.Kind) -> None:
    """Note that the file at `key_to_write` was made from the clip's current edit list."""
    key = key_to_write(clip, kind)
    store.delete_on_commit(clip.outputs.filter(kind=kind).exclude(key=key).values_list("key", flat=True))
    clip.outputs.update_or_create(
        kind=kind, defaults={"key": key, "revision": clip.revision, "withdrawn": False}
    )


def withdraw(clip: Clip) -> None:
    """Publish nothing of this clip until its render stage has run again."""
    clip.outputs.update(withdrawn=True)


def reinstate(clip: Clip) -> None:
    clip.outputs.filter(revision=clip.revision).update(withdrawn=False)
