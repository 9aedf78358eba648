"""What must survive a restore, so that it shows nothing that was hidden and revives no revoked token."""

from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from clips.corrections import marks
from clips.models import Clip, Event, JobLease, Pause
from clips.publishing import pulls
from highlights.posting import restoring
from species.models import Sighting
from streaming.models import Channel, Compilation
from wildlife_site.api.models import Token
from wildlife_site.ops.backups import preserved_masks
from wildlife_site.ops.backups.numbering import number_after
from wildlife_site.ops.models import BackupPlan, FreshStart, RetentionRule

# Others have seen these ids, so none may be given out again.
NUMBERED = (Clip, Sighting, Event, Compilation)


@dataclass(frozen=True)
class PreservedState:
    """Clips are known by their hashes."""

    pulled: set[str] = field(default_factory=set)
    locked: set[str] = field(default_factory=set)
    revisions: dict[str, int] = field(default_factory=dict)
    revoked_tokens: list[str] = field(default_factory=list)
    last_ids: dict[str, int] = field(default_factory=dict)
    posts: list[tuple[restoring.Row, list[restoring.Row]]] = field(default_factory=list)
    masks: list[preserved_masks.PreservedMasks] = field(default_factory=list)


def read() -> PreservedState:
    """From a database that may not have been migrated, so it names only the first release's columns."""
    hashes = Clip.with_standby.values_list("sha256", flat=True)
    return PreservedState(
        set(hashes.exclude(pulled_at=None)),
        set(hashes.exclude(locked_at=None)),
        dict(Clip.with_standby.values_list("sha256", "revision")),
        list(Token.objects.exclude(revoked_at=None).values_list("digest", flat=True)),
        {model._meta.db_table: model._base_manager.aggregate(pk=Max("pk"))["pk"] or 0 for model in NUMBERED},
        restoring.read(),
        preserved_masks.read(),
    )


@transaction.atomic
def apply(preserved: PreservedState) -> None:
    for table, last_id in preserved.last_ids.items():
        number_after(table, last_id)
    for model in (JobLease, RetentionRule, FreshStart):
        model.objects.all().delete()
    Pause.objects.filter(stage=Pause.EVERYTHING).delete()
    Channel.change(switched_on=False)
    restoring.apply(preserved.posts)
    # The backup disk is left as it is, in case these are not the records that were wanted.
    BackupPlan.objects.update(folder="", error="", unfinished_since=None, made_at=None, tried_at=None)
    Token.objects.filter(digest__in=preserved.revoked_tokens).update(revoked_at=timezone.now())
    for pk, sha256, revision in list(Clip.objects.values_list("pk", "sha256", "revision")):
        # It may have been cut or blurred since for a person.
        if sha256 in preserved.pulled or preserved.revisions.get(sha256, revision) != revision:
            pulls.pull(Clip.objects.filter(pk=pk))
    preserved_masks.apply(preserved.masks)
    for sha256 in preserved.locked:
        marks.lock(Clip.objects.filter(sha256=sha256))
