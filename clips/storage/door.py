"""The one door out. Ask it when sending, not when queuing."""

from collections.abc import Iterable
from pathlib import Path

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from clips.models import Clip, Output, Rerun
from clips.models.footage import IS_HELD, ClipQuerySet
from clips.storage import store
from clips.storage.backend import hash_of


def publishable() -> ClipQuerySet:
    """Not held, pulled or due for a new mask, and with a video made from the current edit list."""
    return Clip.objects.filter(
        ~IS_HELD,
        ~_is_due_for_a_mask("pk"),
        ~Q(status__in=[Clip.Status.DISCARDED, Clip.Status.FAILED]),
        pulled_at=None,
        outputs__kind=Output.Kind.VIDEO,
        outputs__revision=F("revision"),
        outputs__withdrawn=False,
    )


def may_be_told_of() -> ClipQuerySet:
    """For words alone: a bird heard in a discarded clip, or a fox whose video a retention rule has taken."""
    return Clip.objects.filter(~IS_HELD, pulled_at=None)


def is_open(clip_field: str = "pk") -> Exists:
    """The same test, as a filter for rows that refer to a clip."""
    return Exists(publishable().filter(pk=OuterRef(clip_field)))


def published_outputs() -> QuerySet[Output]:
    return Output.objects.filter(is_open("clip"), revision=F("clip__revision"))


def key_for(clip_id: int, kind: str) -> str | None:
    """The stored file, or None if it may not go out."""
    return published_outputs().filter(clip=clip_id, kind=kind).values_list("key", flat=True).first()


def outputs_for_operators() -> QuerySet[Output]:
    """A held or pulled clip's too, which they must see to judge. An outdated cut only as the last copy."""
    is_current = Q(withdrawn=False, revision=F("clip__revision")) & ~_is_due_for_a_mask("clip")
    is_last_copy = Q(clip__original_deleted_at__isnull=False) | Q(clip__status=Clip.Status.FAILED)
    return Output.objects.filter(is_current | is_last_copy)


def new_key(clip: Clip, name: str) -> str:
    """By run, so that a worker that has been overtaken cannot write over its successor's file."""
    return f"{store.folder_for('clips', clip.pk)}/{clip.run}/{name}"


def put(clip: Clip, kind: str, file: Path) -> Output:
    """Store a file that was made from the clip's current edit list. It counts once it is recorded."""
    key = new_key(clip, kind)
    output = Output(clip=clip, kind=kind, key=key, revision=clip.revision)
    output.size, output.sha256 = file.stat().st_size, hash_of(file)
    store.put(key, file)
    return output


def record(outputs: Iterable[Output]) -> None:
    for output in outputs:
        earlier = Output.objects.filter(clip=output.clip_id, kind=output.kind)
        store.delete_on_commit(earlier.exclude(key=output.key).values_list("key", flat=True))
        earlier.delete()
        output.save()


def withdraw(clip: Clip) -> None:
    """Publish nothing of this clip until its render stage has run again."""
    clip.outputs.update(withdrawn=True)


def reinstate(clip: Clip) -> None:
    clip.outputs.filter(revision=clip.revision).update(withdrawn=False)


def _is_due_for_a_mask(clip_field: str) -> Exists:
    return Exists(Rerun.objects.filter(clip=OuterRef(clip_field), withholds=True))
