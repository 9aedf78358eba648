"""What must outlast a restore: going back in time must publish, delete or let in nothing."""

from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from clips import decisions
from clips.models import Clip, Event, Lease, Pause
from species import publishing
from species.models import Sighting
from streaming.models import Channel
from wildlife_site.api.models import Token
from wildlife_site.ops.models import FreshStart, RetentionRule
from wildlife_site.ops.records.numbering import number_after

# Others have seen these ids, so none may be given out again.
NUMBERED = (Clip, Sighting, Event)


@dataclass(frozen=True)
class Carried:
    """Clips are known by their hashes."""

    pulled: set[str] = field(default_factory=set)
    locked: set[str] = field(default_factory=set)
    revisions: dict[str, int] = field(default_factory=dict)
    revoked_tokens: list[str] = field(default_factory=list)
    last_ids: dict[str, int] = field(default_factory=dict)


def read() -> Carried:
    hashes = Clip.objects.values_list("sha256", flat=True)
    return Carried(
        set(hashes.exclude(pulled_at=None)),
        set(hashes.exclude(locked_at=None)),
        dict(Clip.objects.values_list("sha256", "revision")),
        list(Token.objects.exclude(revoked_at=None).values_list("digest", flat=True)),
        {model._meta.db_table: model.objects.aggregate(pk=Max("pk"))["pk"] or 0 for model in NUMBERED},
    )


@transaction.atomic
def apply(carried: Carried) -> None:
    for table, last_id in carried.last_ids.items():
        number_after(table, last_id)
    for model in (Lease, RetentionRule, FreshStart):
        model.objects.all().delete()
    Pause.objects.filter(stage=Pause.EVERYTHING).delete()
    Channel.change(switched_on=False)
    Token.objects.filter(digest__in=carried.revoked_tokens).update(revoked_at=timezone.now())
    for pk, sha256, revision in list(Clip.objects.values_list("pk", "sha256", "revision")):
        # It may have been cut or blurred since for a person.
        if sha256 in carried.pulled or carried.revisions.get(sha256, revision) != revision:
            publishing.pull(Clip.objects.filter(pk=pk))
    for sha256 in carried.locked:
        decisions.lock(Clip.objects.filter(sha256=sha256))
