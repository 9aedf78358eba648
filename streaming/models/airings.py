"""What is ready to air, and what has aired."""

from django.db import models

from clips.models import Clip
from streaming.models.destinations import StreamSession


class Airing(models.Model):
    class Outcome(models.TextChoices):
        PLAYING = "playing"
        AIRED = "aired"
        CUT_OFF = "cut_off"
        SKIPPED = "skipped"
        PULLED = "pulled", "Taken down"
        GAVE_WAY = "gave_way", "Gave way to a live camera"
        UNSEEN = "unseen", "Sent while YouTube was not live"

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="airings")
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True, help_text="If it plays to its end.")
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.PLAYING)
    is_rerun = models.BooleanField(default=False)
    earlier_aired_at = models.DateTimeField(null=True, help_text="The clip's, in case this one goes unseen.")
    sessions = models.ManyToManyField(
        StreamSession, related_name="airings", help_text="Those that took it all."
    )

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["outcome", "started_at"])]

    def __str__(self) -> str:
        return f"{self.clip}, {self.get_outcome_display().lower()}"


class AirRequest(models.Model):
    """An operator's wish to have a clip played next. It lasts until the clip has been."""

    clip = models.OneToOneField(Clip, models.CASCADE, related_name="air_request")

    def __str__(self) -> str:
        return f"Play {self.clip} next"


class LeftOutClip(models.Model):
    """The last time that an operator took a clip out of the running order, before it had begun."""

    clip = models.OneToOneField(Clip, models.CASCADE, related_name="left_out")
    left_out_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Leave out {self.clip}"


class PlannedRerun(models.Model):
    """A place in the running order, after the requests and the new clips. They play by id."""

    clip = models.OneToOneField(Clip, models.CASCADE, related_name="planned_rerun")
    revision = models.PositiveIntegerField()
    not_before = models.DateTimeField()
    theme = models.CharField(max_length=40, blank=True, help_text="The title's key, if it begins a group.")
    # The part of its broadcast copy that plays.
    start_s = models.FloatField()
    end_s = models.FloatField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Rerun {self.clip}"

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


class BroadcastCopy(models.Model):
    """A clip in the channel's profile. It is a cache, and has no frames until it is complete."""

    clip = models.OneToOneField(Clip, models.CASCADE, related_name="broadcast_copy")
    recipe = models.CharField(max_length=50)
    source = models.CharField(max_length=64, help_text="A hash of the video and captions behind it.")
    revision = models.PositiveIntegerField()
    look = models.CharField(max_length=16, blank=True)
    # Its sound with a recorded bed, if it has one. The other sound, with a generated bed, is always safe.
    bed_sound_key = models.CharField(max_length=255, blank=True)
    bed_clip_id = models.BigIntegerField(null=True, help_text="The clip whose birdsong that is, if any.")
    bed_revision = models.PositiveIntegerField(null=True)
    ambience = models.CharField(
        max_length=16, blank=True, help_text="The channel's, when its bed was chosen."
    )
    headers = models.TextField(blank=True)
    frames = models.PositiveIntegerField(default=0)
    cut_offs = models.PositiveIntegerField(default=0)
    picture_keys = models.JSONField(default=list)
    sound_key = models.CharField(max_length=255, blank=True)

    def __str__(self) -> str:
        return f"{self.clip} as {self.recipe}"

    @classmethod
    def with_clips(cls) -> models.QuerySet["BroadcastCopy"]:
        return cls.objects.select_related("clip").defer("clip__edit_list_json", "clip__media_json")

    @property
    def keys(self) -> list[str]:
        return [*self.picture_keys, *filter(None, (self.sound_key, self.bed_sound_key))]
