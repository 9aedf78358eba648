from collections.abc import Collection
from datetime import date, datetime, time, timedelta
from functools import reduce
from itertools import islice
from operator import or_

from django.db import models, transaction
from django.db.models import Q
from django.utils import timezone

from clips.editing import spans
from clips.editing.edit_list import EditList
from clips.editing.spans import Span
from clips.json_values import from_json
from clips.media import recording_time
from clips.media.probe import MediaInfo
from clips.media.recording_time import TimeSource, is_doubtful
from clips.models.areas import Area, Camera
from clips.models.stages import Stage

BATCH, SORT_NAME_LENGTH = 1000, 500
STANDBY_S = 120  # how much of a standby video is shown
TIME_TO_UNDO = timedelta(days=7)
IS_HELD = ~Q(held_reason="") & Q(approved_at=None)
IS_UNTIDY = Q(tidied_run__lt=models.F("run"))


class ClipQuerySet(models.QuerySet["Clip"]):
    def recorded_between(self, since: date | None, until: date | None) -> "ClipQuerySet":
        """Both ends count. A day, or a time without a zone, is each area's own."""
        clips, areas = self, list(Area.objects.all()) if since or until else []
        if since and areas:
            starts = {area.pk: area.moment(since, time.min) for area in areas}
            clips = clips.filter(recorded_at__gte=min(starts.values()))  # for the index
            clips = clips.exclude(reduce(or_, (Q(area=pk, recorded_at__lt=at) for pk, at in starts.items())))
        if until and areas:
            ends = {area.pk: area.moment(until, time.max) for area in areas}
            clips = clips.filter(recorded_at__lte=max(ends.values()))
            clips = clips.exclude(reduce(or_, (Q(area=pk, recorded_at__gt=at) for pk, at in ends.items())))
        return clips

    def retime(self) -> None:
        """Work out the recording times again, after a time zone or a clock offset has changed."""
        clips = self.select_related("area", "camera").defer("edit_list_json", "media_json").iterator()
        with transaction.atomic():
            while batch := list(islice(clips, BATCH)):
                for clip in batch:
                    clip.set_recorded_at()
                Clip.objects.bulk_update(batch, ["recorded_at", "time_doubtful"], batch_size=100)
            # Both carry the date, and which sighting is the first depends on it.
            self.filter(status=Clip.Status.READY).rerun_later([Stage.EVENTS, Stage.HIGHLIGHTS])

    def spare(self) -> None:
        """Keeps retention rules off these clips for a week, so that a change to them can still be undone."""
        self.update(spared_until=timezone.now() + TIME_TO_UNDO)

    def rerun_later(self, stages: Collection[Stage], *, recut: bool = False, withhold: bool = False) -> int:
        """Queues these stages for any number of clips. See `Rerun`."""
        ids = list(self.order_by("-pk").values_list("pk", flat=True))
        rows = (Rerun(clip_id=pk, stage=one, recut=recut, withholds=withhold) for pk in ids for one in stages)
        with transaction.atomic():
            while batch := list(islice(rows, BATCH)):
                Rerun.objects.bulk_create(batch, ignore_conflicts=True)
        return len(ids)


class LibraryManager(models.Manager["Clip"]):
    def get_queryset(self) -> models.QuerySet["Clip"]:
        return super().get_queryset().filter(is_standby=False)


class Clip(models.Model):
    class Status(models.TextChoices):
        PROCESSING = "processing"
        READY = "ready"
        DISCARDED = "discarded"
        FAILED = "failed"

    area = models.ForeignKey(Area, models.PROTECT, related_name="clips")
    camera = models.ForeignKey(Camera, models.PROTECT, related_name="clips")
    name = models.CharField(max_length=255)
    sha256 = models.CharField("SHA-256", max_length=64, unique=True)
    size = models.PositiveBigIntegerField()
    original_key = models.CharField(max_length=255)
    arrived_at = models.DateTimeField(default=timezone.now)
    media_json = models.JSONField(null=True, editable=False)
    duration_s = models.FloatField(null=True)
    # The seconds before and after a live camera's visit. They are searched for people, and never published.
    lead_in_s = models.FloatField(default=0)
    lead_out_s = models.FloatField(default=0)

    # ISO 8601 as the camera gave it. Without an offset, it is wall time in the area's zone.
    camera_time = models.CharField(max_length=40)
    time_source = models.CharField(max_length=10, choices=[(one.value, one.value) for one in TimeSource])
    recorded_at = models.DateTimeField(db_index=True)
    time_doubtful = models.BooleanField(default=False, help_text="The camera's clock seems not to be set.")

    # For finding the adjoining files where the camera's own times cannot. A live visit has neither.
    file_time = models.DateTimeField(null=True, editable=False)
    sort_name = models.CharField(max_length=SORT_NAME_LENGTH, blank=True, editable=False)

    status = models.CharField(max_length=10, choices=Status, default=Status.PROCESSING, db_index=True)
    reason = models.TextField(blank=True)
    run = models.PositiveIntegerField(default=0, editable=False)
    edit_list_json = models.JSONField(null=True, editable=False)
    revision = models.PositiveIntegerField(default=0, help_text="Rises whenever what is published changes.")
    # The edit list's totals, which can be summed over an archive.
    kept_s = models.FloatField(default=0)
    animal_s = models.FloatField(default=0)
    people_s = models.FloatField(default=0)
    shaky_s = models.FloatField(default=0)
    animal_cut_for_people_s = models.FloatField(default=0)
    # What `clips.detection.stumps` learns from.
    still_animals_json = models.JSONField(default=list, editable=False)
    main_claim_json = models.JSONField(null=True, editable=False, help_text="The person seen for longest.")

    # What operators, the channel and retention rules have done with it.
    held_reason = models.TextField(blank=True)
    doubted_json = models.JSONField(
        default=list, editable=False, help_text="The spans that an approval is for."
    )
    approved_at = models.DateTimeField(null=True, blank=True)
    pulled_at = models.DateTimeField(null=True, blank=True)
    aired_at = models.DateTimeField(null=True, blank=True)
    used_at = models.DateTimeField(null=True, blank=True, help_text="When it went into a compilation.")
    locked_at = models.DateTimeField(null=True, blank=True, help_text="No retention rule touches it.")
    spared_until = models.DateTimeField(null=True, editable=False, help_text="By every retention rule.")
    under_rule_since = models.DateTimeField(
        null=True, editable=False, help_text="What a retention rule counts its age from, if not its arrival."
    )
    original_deleted_at = models.DateTimeField(null=True, blank=True, help_text="By a retention rule.")
    expired_at = models.DateTimeField(null=True, blank=True, help_text="When a rule deleted all its video.")
    # From when a rule records a deletion until the files are really gone.
    is_being_deleted = models.BooleanField(default=False, editable=False)
    # True until `clips.upgrade` has checked it for that release's faults.
    is_from_first_release = models.BooleanField(default=False, editable=False)
    # How far `clips.upgrade` has searched its published video. It is empty unless some of that remains.
    video_checked_s = models.FloatField(null=True, editable=False)
    # The last run after which its folders were cleared of leftover files.
    tidied_run = models.PositiveIntegerField(default=0, editable=False)

    # The channel's standby video is a clip only while it is checked, and is no part of the library.
    is_standby = models.BooleanField(default=False, editable=False)

    objects = LibraryManager.from_queryset(ClipQuerySet)()
    with_standby = ClipQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        permissions = [("operate", "Can act on clips, and see those that are not published")]
        indexes = [
            models.Index(fields=["camera", "recorded_at"]),
            models.Index(fields=["camera", "file_time"]),
            models.Index(fields=["camera", "sort_name"]),
            # The library can filter by each of these, and must not scan the whole table when few match.
            models.Index(fields=["id"], condition=IS_HELD, name="held_clips"),
            models.Index(fields=["id"], condition=Q(pulled_at__isnull=False), name="pulled_clips"),
            models.Index(fields=["id"], condition=Q(aired_at__isnull=False), name="aired_clips"),
            models.Index(fields=["id"], condition=Q(used_at__isnull=False), name="used_clips"),
            models.Index(fields=["id"], condition=Q(locked_at__isnull=False), name="locked_clips"),
            models.Index(fields=["id"], condition=IS_UNTIDY, name="untidy_clips"),
            models.Index(fields=["id"], condition=Q(is_from_first_release=True), name="first_release_clips"),
            models.Index(fields=["id"], condition=Q(video_checked_s__isnull=False), name="videos_to_check"),
            models.Index(fields=["id"], condition=Q(is_being_deleted=True), name="clips_being_deleted"),
            models.Index(fields=["status", "aired_at"]),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def media(self) -> MediaInfo:
        return from_json(MediaInfo, self.media_json)

    @property
    def edit_list(self) -> EditList | None:
        return from_json(EditList, self.edit_list_json) if self.edit_list_json else None

    @property
    def leads(self) -> list[Span]:
        end_s = self.duration_s or 0
        return spans.merge([Span(0, self.lead_in_s), Span(end_s - self.lead_out_s, end_s)])

    @property
    def is_only_a_record(self) -> bool:
        """A retention rule has left it no video at all, so there is nothing to run again."""
        return bool(self.original_deleted_at and (self.expired_at or self.status == self.Status.DISCARDED))

    @property
    def is_held(self) -> bool:
        return bool(self.held_reason) and self.approved_at is None

    @property
    def local_time(self) -> datetime:
        return self.time_at(0)

    def as_queryset(self) -> ClipQuerySet:
        return Clip.with_standby.filter(pk=self.pk)

    def time_at(self, source_s: float) -> datetime:
        """When that moment was recorded, in the area's zone."""
        return recording_time.moment_in(self.recorded_at, source_s).astimezone(self.area.zone)

    def set_recorded_at(self) -> None:
        moment = datetime.fromisoformat(self.camera_time)
        if self.time_source != TimeSource.LIVE:
            moment += self.camera.clock_offset
        self.recorded_at = moment if moment.tzinfo else moment.replace(tzinfo=self.area.zone)
        self.time_doubtful = is_doubtful(self.local_time, now=self.arrived_at)


class Rerun(models.Model):
    """A stage that is due to run again. Recovery starts a few at a time, so new footage need not wait."""

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="reruns")
    stage = models.CharField(max_length=10, choices=Stage)
    recut = models.BooleanField(help_text="Plan with today's settings.")
    withholds = models.BooleanField(help_text="Publish nothing of the clip meanwhile.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["clip", "stage", "recut", "withholds"], name="one_rerun_of_a_kind"
            )
        ]

    def __str__(self) -> str:
        return f"{self.clip} from {self.get_stage_display()}"
