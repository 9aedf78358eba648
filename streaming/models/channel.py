from datetime import timedelta
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.text import slugify

from clips.media.broadcast import Profile
from clips.models import Clip

# The stream worker reports at least this often. Older news means that it is not running.
REPORT_EVERY = timedelta(seconds=10)


class Channel(models.Model):
    """The one row that says how the channel should run, and what its worker last reported."""

    SIZES = [(1080, "1080p"), (720, "720p, for slow uplinks"), (480, "480p"), (360, "360p"), (1440, "1440p")]
    USUAL_KBPS = {1440: 12000, 1080: 6000, 720: 3000, 480: 1500, 360: 1000}

    switched_on = models.BooleanField(default=True)
    height = models.PositiveSmallIntegerField("size", choices=SIZES, default=1080)
    frame_rate = models.PositiveSmallIntegerField(
        choices=[(n, str(n)) for n in (24, 25, 30, 50, 60)], default=30
    )
    video_kbps = models.PositiveIntegerField(
        "video bitrate (kbps)",
        null=True,
        blank=True,
        validators=[MinValueValidator(1000), MaxValueValidator(25000)],
        help_text="Leave it empty for 6000 at 1080p and 3000 at 720p. Twitch takes at most 6000.",
    )
    burn_captions = models.BooleanField(default=True)
    reruns = models.BooleanField(
        default=False, help_text="With nothing new, play the archive, not the standby loop."
    )
    standby_video = models.CharField(
        max_length=1000,
        blank=True,
        help_text="The path of your own standby video. It is checked for people first.",
    )
    skip_requested_at = models.DateTimeField(null=True, editable=False)

    standby_offered = models.CharField(max_length=64, blank=True, editable=False)
    standby_key = models.CharField(max_length=255, blank=True, editable=False)
    standby_note = models.TextField(blank=True, editable=False)
    # The SPS and PPS of the newest encode, as hex. A new version of x264 can change them.
    headers = models.TextField(blank=True, editable=False)

    now_playing = models.ForeignKey(Clip, models.SET_NULL, null=True, editable=False, related_name="+")
    reported_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = verbose_name_plural = "channel"
        constraints = [models.CheckConstraint(condition=models.Q(pk=1), name="one_channel")]

    def __str__(self) -> str:
        return "Channel"

    @classmethod
    def load(cls) -> "Channel":
        return cls.objects.get_or_create(pk=1)[0]

    @classmethod
    def change(cls, **fields: Any) -> None:
        """Only these fields: the worker and the operator both write to this row."""
        if not cls.objects.update(**fields):
            cls.objects.update_or_create(pk=1, defaults=fields)

    @property
    def profile(self) -> Profile:
        size = (round(self.height * 16 / 9 / 2) * 2, self.height)
        return Profile(size, self.frame_rate, self.video_kbps or self.USUAL_KBPS[self.height])

    @property
    def recipe(self) -> str:
        """All the settings that go into a broadcast copy."""
        profile = self.profile
        return slugify(
            f"{self.height}p{profile.rate} {profile.video_kbps}k {'captions' * self.burn_captions}"
        )

    @property
    def worker_is_running(self) -> bool:
        return self.reported_at is not None and abs(timezone.now() - self.reported_at) < 3 * REPORT_EVERY
