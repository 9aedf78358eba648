"""Deletes what an operator's rules name. A clip's row and its sightings always stay."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import BigIntegerField, Exists, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from clips.coordination import leases
from clips.corrections import previews
from clips.models import CameraView, Clip, Evidence, Output, Pause, Rerun, StageRun
from clips.models.footage import IS_HELD, TIME_TO_UNDO, SecondLook
from clips.models.outputs import IS_PHOTO
from clips.storage import originals, store
from clips.upgrade import second_looks
from highlights.models import Highlight
from species.models import Sighting, Species
from species.sightings import queries
from streaming.broadcast import copies
from streaming.models import Channel
from streaming.programme.running_order import next_hour
from wildlife_site.ops.models import RetentionRule

Kind, Status = RetentionRule.Kind, Clip.Status
DELETED_AT_ONCE = 500
SHOWN = 10


@dataclass(frozen=True)
class Preview:
    clips: int
    size: int
    oldest: list[Clip]


def size_now(kind: str) -> int:
    return _covered(kind).aggregate(total=Sum("freed", default=0))["total"]


def preview(rule: RetentionRule) -> Preview:
    to_delete = _to_delete(rule)
    oldest = Clip.objects.filter(pk__in=list(to_delete)[:SHOWN]).select_related("area").order_by("pk")
    return Preview(len(to_delete), sum(to_delete.values()), list(oldest))


def set_rule(rule: RetentionRule) -> None:
    """In place of the rule of its kind. One with no limit turns that off."""
    if rule.days or rule.gigabytes:
        limits = {"days": rule.days, "gigabytes": rule.gigabytes}
        RetentionRule.objects.update_or_create(kind=rule.kind, defaults=limits)
    else:
        RetentionRule.objects.filter(kind=rule.kind).delete()


def apply_rules() -> None:
    """Raises Taken while another machine is doing so."""
    rules, unfinished = list(RetentionRule.objects.all()), Clip.objects.filter(is_being_deleted=True)
    if not (rules or unfinished.exists()):
        return
    with leases.exclusive("retention"):
        for left_over in unfinished.all():
            _delete_files(left_over)
        # Each species' best clip is kept. It is spared for a while longer too, since the verdict that
        # replaces it with another can be undone.
        Clip.objects.filter(pk__in=_best_of_each_species()).spare()
        for rule in rules:
            store.check()
            due = list(_to_delete(rule))[:DELETED_AT_ONCE]
            unseen = Clip.objects.filter(_needs_a_second_look(rule.kind), pk__in=due)
            second_looks.ask_for(unseen.values_list("pk", flat=True))
            for clip_id in due:
                if clip := _record_deletion(rule, clip_id):
                    _delete_files(clip)


def _covered(kind: str) -> QuerySet[Any]:
    """The clips that this kind of rule applies to, each with the bytes that deleting it would free."""
    if kind != Kind.ARCHIVE:
        status = Status.DISCARDED if kind == Kind.DISCARDED else Status.READY
        return Clip.objects.filter(status=status, original_deleted_at=None).annotate(freed=F("size"))
    outputs = Output.objects.filter(clip=OuterRef("pk")).values("clip").annotate(total=Sum("size"))
    original = Clip.objects.filter(pk=OuterRef("pk"), original_deleted_at=None).values("size")
    sizes = [
        Coalesce(Subquery(size), 0, output_field=BigIntegerField())
        for size in (outputs.values("total"), original)
    ]
    return Clip.objects.filter(status=Status.READY, expired_at=None).annotate(freed=sizes[0] + sizes[1])


def _deletable(kind: str) -> QuerySet[Any]:
    own = {"clip": OuterRef("pk")}
    clips = _covered(kind).filter(
        ~Exists(StageRun.objects.unfinished().filter(**own)),
        ~Exists(Highlight.objects.filter(**own)),
        ~Exists(Rerun.objects.filter(**own)),
        locked_at=None,
        starred_at=None,
        pulled_at=None,
        superseded_by=None,
        question="",
    )
    now = timezone.now()
    clips = clips.exclude(spared_until__gt=now).exclude(camera__masks_changed_at__gt=now - TIME_TO_UNDO)
    if kind == Kind.DISCARDED:
        return clips.filter(animal_s=0)  # one that was cut for a person, shake or brevity may be rescued
    return clips.filter(~IS_HELD)  # one that waits for an operator may yet need cutting again


def _needs_a_second_look(kind: str) -> Q:
    """The main detector must see these first, except for the archive rule, which deletes animals too."""
    awaited = [] if kind == Kind.ARCHIVE else [SecondLook.BEFORE_DELETING, SecondLook.WHEN_IDLE]
    return Q(second_look__in=awaited)


def _to_delete(rule: RetentionRule) -> dict[int, int]:
    """Ids and sizes, in the order of arrival: a card of last year's footage is new today."""
    spared = _best_of_each_species() if rule.kind != Kind.DISCARDED else set()
    if rule.kind == Kind.ARCHIVE:
        spared |= set(next_hour(Channel.load()))
    excess = size_now(rule.kind) - rule.gigabytes * 1e9 if rule.gigabytes else 0
    too_old = timezone.now() - timedelta(days=rule.days) if rule.days else None
    clips = _deletable(rule.kind).annotate(since=Coalesce("under_rule_since", "arrived_at"))
    if excess <= 0:
        clips = clips.filter(since__lt=too_old) if too_old else clips.none()
    to_delete = {}
    for pk, since, size in clips.order_by("pk").values_list("pk", "since", "freed"):
        if pk not in spared and (excess > 0 or (too_old and since < too_old)):
            to_delete[pk] = size
            excess -= size
    return to_delete


def _best_of_each_species() -> set[int]:
    best = {
        kind: Subquery(queries.best_first().filter(species=OuterRef("pk"), kind=kind).values("clip")[:1])
        for kind in Sighting.Kind.values
    }
    return {pk for row in Species.objects.annotate(**best).values_list(*best) for pk in row if pk}


def _record_deletion(rule: RetentionRule, clip_id: int) -> Clip | None:
    """The record comes first, so that from then on nobody can make a decision that needs the files."""
    due = _deletable(rule.kind).filter(pk=clip_id).exclude(_needs_a_second_look(rule.kind))
    if not (before := due.first()) or (rule.kind == Kind.ORIGINALS and not _can_be_last_copy(before)):
        return None
    in_force = RetentionRule.objects.filter(kind=rule.kind, days=rule.days, gigabytes=rule.gigabytes)
    with transaction.atomic():
        clip = due.filter(run=before.run).first()
        if not (clip and in_force.exists()) or Pause.holding(Pause.EVERYTHING).exists():
            return None
        clip.is_being_deleted, clip.original_deleted_at = True, clip.original_deleted_at or timezone.now()
        clip.expired_at = timezone.now() if rule.kind == Kind.ARCHIVE else clip.expired_at
        clip.save(update_fields=["is_being_deleted", "original_deleted_at", "expired_at"])
        clip.photo_files.update(is_deleted=True)
        if rule.kind != Kind.ORIGINALS:
            copies.discard(clip)
            CameraView.objects.filter(clip=clip).delete()
            clip.outputs.all().delete()
            clip.sightings.update(picture_keys=[], pictures_revision=None)
            Evidence.objects.filter(stage_run__clip=clip).update(key="")
    return clip


def _delete_files(clip: Clip) -> None:
    for original in originals.of(clip):
        store.delete(original.key)
    for folder in (previews.FOLDER, *(("clips", "evidence") if clip.is_only_a_record else ())):
        store.delete_folder(store.folder_for(folder, clip.pk))
    clip.as_queryset().update(is_being_deleted=False)


def _can_be_last_copy(clip: Clip) -> bool:
    current = clip.outputs.filter(IS_PHOTO | Q(kind=Output.Kind.VIDEO), revision=clip.revision)
    has_video = current.filter(kind=Output.Kind.VIDEO).exists()
    return bool(
        clip.expired_at or (has_video and all(store.size(output.key) == output.size for output in current))
    )
