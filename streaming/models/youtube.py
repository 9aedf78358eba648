"""The connected YouTube channel, and the live broadcast on it."""

from datetime import timedelta
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from clips.models.deferred import Retried


class Privacy(models.TextChoices):
    PRIVATE = "private", "Private: only you"
    UNLISTED = "unlisted", "Unlisted: anyone with the link"
    PUBLIC = "public", "Public: everyone"

    @classmethod
    def is_stricter(cls, first: str, other: str) -> bool:
        return cls.values.index(first) < cls.values.index(other)


class AskedOfGoogle(Retried):
    """A row for which Google is asked something again and again."""

    failures = models.PositiveIntegerField(default=0, editable=False, help_text="In a row, of one kind.")

    AT_ONCE: dict[str, Any] = {"tried_at": None, "attempts": 0, "failures": 0}

    class Meta:
        abstract = True

    @property
    def row(self) -> models.QuerySet[Self]:
        return type(self)._base_manager.filter(pk=self.pk)

    def note(self, **fields: Any) -> None:
        """Saves only these fields, as the console and the services both write to the row."""
        self.row.update(**fields)
        vars(self).update(fields)

    def waiting(self, wait_s: float) -> dict[str, Any]:
        """The fields that put off the next attempt."""
        return {**self.put_off(wait_s), "attempts": self.attempts + 1}

    def failing(self, error: str) -> dict[str, Any]:
        """The fields that record how an attempt ended. With no error, it went well."""
        failures = self.failures + 1 if error == self.error else 1
        return {"error": error, "failures": failures if error else 0}


class YouTubeSignIn(AskedOfGoogle):
    """A connection that is waiting for its owner to type a code at Google."""

    client_id = models.CharField(max_length=300)
    client_secret = models.CharField(max_length=300)
    device_code = models.TextField()
    user_code = models.CharField(max_length=50)
    verification_url = models.URLField()
    interval_s = models.FloatField(help_text="How often Google may be asked whether the code has been typed.")
    expires_at = models.DateTimeField()
    refresh_token = models.TextField(blank=True, help_text="Once it has been, until the channel is known.")
    token_expires_at = models.DateTimeField(null=True)
    has_failed = models.BooleanField(default=False)

    def __str__(self) -> str:
        return "Connecting to YouTube"


class YouTubeAccount(AskedOfGoogle):
    """There is at most one."""

    client_id = models.CharField(max_length=300)
    client_secret = models.CharField(max_length=300)
    refresh_token = models.TextField()
    token_expires_at = models.DateTimeField(null=True, help_text="If Google has said that it will.")
    channel_id = models.CharField(max_length=100)
    title = models.CharField(max_length=200)
    uploads_playlist_id = models.CharField(max_length=100)
    is_signed_out = models.BooleanField(default=False)

    class Meta:
        verbose_name = "YouTube channel"
        constraints = [models.CheckConstraint(condition=models.Q(pk=1), name="one_youtube_account")]

    def __str__(self) -> str:
        return self.title


class YouTubeQuota(models.Model):
    """What we have used of the Google project's quota, on one of Google's days."""

    day = models.DateField(unique=True)
    units = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.units} units on {self.day}"


class YouTubeLive(AskedOfGoogle):
    """The one row that says what the broadcast should be like, and what YouTube last said of it.

    Whether there should be one at all is up to the destination that has `is_connected_youtube`.
    """

    title = models.CharField(
        max_length=100, blank=True, help_text="Leave it empty to use the name on the Channel page."
    )
    description = models.TextField(max_length=4000, blank=True)
    privacy = models.CharField("who can watch", max_length=10, choices=Privacy, default=Privacy.PRIVATE)
    records = models.BooleanField(
        "let YouTube keep a recording",
        default=False,
        help_text=(
            "Most channels cannot go live without this. "
            "A clip that you take down stays in that recording, until you delete it in YouTube Studio."
        ),
    )
    rewinds = models.BooleanField(
        "let viewers rewind",
        default=False,
        help_text="They could then go back to a clip that you have taken down.",
    )
    made_for_kids = models.BooleanField(
        default=False,
        help_text=(
            "YouTube asks this of every video. Tick it only if yours are meant for children. "
            "It applies from the next broadcast, and to the videos that you post from now on."
        ),
    )

    # Tells our stream from that of another installation on the same YouTube channel.
    stream_title = models.CharField(max_length=50, blank=True, editable=False)
    stream_id = models.CharField(max_length=100, blank=True, editable=False)
    broadcast_id = models.CharField(max_length=100, blank=True, editable=False)
    sent_json = models.JSONField(
        null=True, editable=False, help_text="The title, text and privacy that it got."
    )
    is_started = models.BooleanField(default=False, editable=False, help_text="We have asked it to go live.")
    lost_times = models.JSONField(default=list, editable=False, help_text="When broadcasts ended unasked.")

    is_live = models.BooleanField(default=False, editable=False)
    checked_at = models.DateTimeField(null=True, editable=False, help_text="When YouTube last answered.")
    seen_live_at = models.DateTimeField(null=True, editable=False)
    actual_privacy = models.CharField(max_length=10, choices=Privacy, blank=True, editable=False)
    viewers = models.PositiveIntegerField(default=0, editable=False)
    detail = models.TextField(
        blank=True, editable=False, help_text="Why it is not live, or YouTube's warnings."
    )

    class Meta:
        verbose_name = "YouTube broadcast"
        constraints = [models.CheckConstraint(condition=models.Q(pk=1), name="one_youtube_broadcast")]

    def __str__(self) -> str:
        return "YouTube broadcast"

    @classmethod
    def load(cls) -> "YouTubeLive":
        return cls.objects.get_or_create(pk=1)[0]

    @classmethod
    def check_soon(cls) -> None:
        cls.objects.update(**cls.AT_ONCE)

    @property
    def audience(self) -> dict[str, bool]:
        """For a new video's or broadcast's status. Without it, YouTube leaves the owner to say."""
        return {"selfDeclaredMadeForKids": self.made_for_kids}

    @property
    def link(self) -> str:
        return watch_link(self.broadcast_id)

    @property
    def is_known_live(self) -> bool:
        return self.is_live and not self.error and self.was_checked_within(3)

    def was_checked_within(self, minutes: float) -> bool:
        limit = timedelta(seconds=minutes * settings.YOUTUBE_MINUTE_S)
        return self.checked_at is not None and abs(timezone.now() - self.checked_at) < limit


def watch_link(video_id: str) -> str:
    return f"https://www.youtube.com/watch?v={video_id}" if video_id else ""
