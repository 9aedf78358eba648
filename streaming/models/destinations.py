"""Where the channel is sent."""

from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models

from clips.addresses import is_same_host, validate_address


def validate_rtmp_url(url: str) -> None:
    validate_address(url, ("rtmp", "rtmps"), "rtmp://host/app/key or rtmps://host/app/key", with_path=True)


def _key_in(url: str) -> str:
    """The last part of rtmp://host/app/key, with any query. An address that ends at the app holds none."""
    path, mark, query = url.partition("?")
    parts = path.rstrip("/").split("/")[3:]
    return f"{parts[-1]}{mark}{query}" if len(parts) > 1 else ""


class Destination(models.Model):
    class State(models.TextChoices):
        # Never "live": a platform can take our bytes and show nothing. Only `YouTubeLive` knows better.
        IDLE = "idle"
        CONNECTING = "connecting"
        SENDING = "sending"
        DOWN = "down"
        STALLED = "stalled", "Not reading"
        SLOW = "slow", "Uplink too slow"

    UNWELL = (State.DOWN, State.STALLED, State.SLOW)

    name = models.CharField(max_length=100, unique=True)
    url = models.CharField(max_length=1000, blank=True)
    stream_key = models.CharField(max_length=1000, blank=True)
    needs_no_key = models.BooleanField(
        "this server needs no stream key", default=False, help_text="YouTube and Twitch both need one."
    )
    from_environment = models.BooleanField(default=False, editable=False)
    is_connected_youtube = models.BooleanField(
        default=False,
        editable=False,
        help_text="Its address and key come from the connected YouTube channel.",
    )
    enabled = models.BooleanField(default=True)
    state = models.CharField(max_length=12, choices=State, default=State.IDLE, editable=False)
    detail = models.TextField(blank=True, editable=False)
    kbps = models.FloatField(default=0, editable=False, help_text="What it has taken lately.")
    # The latest time in which its platform was known to show nothing of what it was sent.
    dark_since = models.DateTimeField(null=True, editable=False)
    dark_until = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["is_connected_youtube"],
                condition=models.Q(is_connected_youtube=True),
                name="one_youtube_destination",
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def secret_url(self) -> str:
        if self.from_environment:
            return settings.RTMP_URL
        return f"{self.url.rstrip('/')}/{self.stream_key}" if self.stream_key else self.url

    @property
    def is_dark(self) -> bool:
        return self.dark_since is not None and self.dark_until is None

    @property
    def has_a_key(self) -> bool:
        return bool(self.stream_key or _key_in(self.url))

    @property
    def lacks_a_key(self) -> bool:
        """A server may take the stream without one, and show it nowhere."""
        return not (self.has_a_key or self.needs_no_key or self.from_environment or self.is_connected_youtube)

    def change_address(self, address: str, key: str) -> None:
        """Either may be empty, to keep it. Another host may be another platform's, and gets no old key."""
        old_key = self.stream_key or _key_in(self.url)
        if key and _key_in(address) not in ("", old_key, key):
            raise ValidationError(
                "The address seems to end in a stream key already. Leave one of the two keys out. "
                "If your server does need both parts, add the key to the address, after a slash."
            )
        if address:
            # Beside a separate key, the last part of the old address was no key, though it looks like one.
            brings_a_key = _key_in(address) not in ("", _key_in(self.url) if self.stream_key else "")
            keeps_key = is_same_host(address, self.url) and not (brings_a_key or self.needs_no_key)
            self.url, self.stream_key = address, old_key if keeps_key else ""
        if key and (in_address := _key_in(self.url)) and in_address in (old_key, key):
            self.url = self.url.rpartition(f"/{in_address}")[0]
        self.stream_key = key or self.stream_key

    @property
    def host(self) -> str:
        return urlsplit(self.secret_url).hostname or ""


class StreamSession(models.Model):
    """One connection to one destination."""

    destination = models.ForeignKey(Destination, models.SET_NULL, null=True, related_name="sessions")
    destination_name = models.CharField("destination", max_length=255, blank=True)  # which outlasts it
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    end_reason = models.TextField(blank=True)
    bytes_sent = models.PositiveBigIntegerField(default=0)

    class Meta:
        verbose_name = "session"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Session {self.pk}"
