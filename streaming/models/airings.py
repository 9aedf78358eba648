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
        PULLED = "pulled"

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="airings")
    started_at = models.DateTimeField()
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.PLAYING)
    is_rerun = models.BooleanField(default=False)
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


class BroadcastCopy(models.Model):
    """A clip in the channel's profile. It is a cache, and has no frames until it is complete."""

    clip = models.OneToOneField(Clip, models.CASCADE, related_name="broadcast_copy")
    recipe = models.CharField(max_length=50)
    source = models.CharField(max_length=64, help_text="A hash of the video and captions behind it.")
    revision = models.PositiveIntegerField()
    headers = models.TextField(blank=True)
    frames = models.PositiveIntegerField(default=0)
    cut_offs = models.PositiveIntegerField(default=0)
    picture_keys = models.JSONField(default=list)
    sound_key = models.CharField(max_length=255, blank=True)

    def __str__(self) -> str:
        return f"{self.clip} as {self.recipe}"

    @property
    def keys(self) -> list[str]:
        return [*self.picture_keys, self.sound_key] if self.sound_key else self.picture_keys
