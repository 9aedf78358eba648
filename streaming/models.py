from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.text import slugify

from clips.media.broadcast import Profile
from clips.models import Clip
from clips.models.published import HasPublishedFiles
from clips.storage import door, store
from species import never_aired

# The stream worker reports at least this often. Older news means that it is not running.
REPORT_EVERY = timedelta(seconds=10)


def validate_rtmp_url(url: str) -> None:
    """The message never repeats the address, which holds the stream key."""
    try:
        parts = urlsplit(url)
        is_valid = (
            parts.scheme in ("rtmp", "rtmps") and parts.hostname and parts.port != 0 and parts.path.strip("/")
        )
    except ValueError:
        is_valid = False
    if not is_valid or " " in url or not url.isprintable():
        raise ValidationError("The address must look like rtmp://host/app/key or rtmps://host/app/key.")


def _key_in(url: str) -> str:
    """The last part of rtmp://host/app/key, with any query. An address that ends at the app holds none."""
    path, mark, query = url.partition("?")
    parts = path.rstrip("/").split("/")[3:]
    return f"{parts[-1]}{mark}{query}" if len(parts) > 1 else ""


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
    standby_checked = models.CharField(max_length=64, blank=True, editable=False)
    standby_tries_left = models.PositiveSmallIntegerField(default=0, editable=False)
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
        return self.reported_at is not None and timezone.now() - self.reported_at < 3 * REPORT_EVERY


class Destination(models.Model):
    class State(models.TextChoices):
        # Never "live": a platform can take our bytes and show nothing.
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
    from_environment = models.BooleanField(default=False, editable=False)
    enabled = models.BooleanField(default=True)
    state = models.CharField(max_length=12, choices=State, default=State.IDLE, editable=False)
    detail = models.TextField(blank=True, editable=False)
    kbps = models.FloatField(default=0, editable=False, help_text="What it has taken lately.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def secret_url(self) -> str:
        if self.from_environment:
            return settings.RTMP_URL
        return f"{self.url.rstrip('/')}/{self.stream_key}" if self.stream_key else self.url

    def change_address(self, address: str, key: str) -> None:
        """Either may be empty, to keep it. A new address may be another platform's, and gets no old key."""
        old_key = self.stream_key or _key_in(self.url)
        if address:
            self.url, self.stream_key = address, ""
        if key and (in_address := _key_in(self.url)) and in_address in (old_key, key):
            self.url = self.url.rpartition(f"/{in_address}")[0]
        self.stream_key = key or self.stream_key

    @property
    def host(self) -> str:
        return urlsplit(self.secret_url).hostname or ""


class StreamSession(models.Model):
    """One connection to one destination."""

    destination = models.ForeignKey(Destination, models.SET_NULL, null=True, related_name="sessions")
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    end_reason = models.TextField(blank=True)
    bytes_sent = models.PositiveBigIntegerField(default=0)

    class Meta:
        verbose_name = "session"
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Session {self.pk}"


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


class CompilationQuerySet(models.QuerySet["Compilation"]):
    def published(self) -> "CompilationQuerySet":
        return self.exclude(self._has_a_withdrawn_clip())

    def withheld(self) -> "CompilationQuerySet":
        """Those that hold a clip that has since been pulled, held, cut differently or kept off the air."""
        return self.filter(self._has_a_withdrawn_clip())

    def marked_if_withheld(self) -> "CompilationQuerySet":
        return self.annotate(is_withheld=self._has_a_withdrawn_clip())

    @staticmethod
    def _has_a_withdrawn_clip() -> models.Exists:
        # A retention rule finds no fault with what it deletes.
        is_out = door.is_open("clip") | models.Q(clip__expired_at__isnull=False, clip__pulled_at=None)
        may_air = ~models.Exists(never_aired.kept_off_air().filter(pk=models.OuterRef("clip")))
        parts = CompiledClip.objects.filter(compilation=models.OuterRef("pk"))
        return models.Exists(parts.exclude(is_out, may_air, revision=models.F("clip__revision")))


class Compilation(HasPublishedFiles):
    """A finished compilation. A file outside the compilations folder is the user's, and is never touched."""

    output = models.TextField()
    size = models.PositiveBigIntegerField(default=0, help_text="By which the file is known to be this one.")
    key = models.CharField(max_length=255, blank=True, help_text="With a bucket, its copy there.")
    chapters = models.TextField(blank=True)
    duration_s = models.FloatField("duration (s)")
    left_out_s = models.FloatField("left out (s)", default=0, help_text="Of the last clip, to end on time.")
    job_number = models.PositiveBigIntegerField(null=True, unique=True, help_text="Of the order that it met.")
    made_at = models.DateTimeField(default=timezone.now)
    has_captions = models.BooleanField(default=True)
    is_remade = models.BooleanField(
        default=False, help_text="It was withheld, and another has taken its place."
    )
    clips = models.ManyToManyField(Clip, related_name="compilations", through="CompiledClip")

    objects = CompilationQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return Path(self.output).name

    @property
    def keys(self) -> list[str]:
        return [self.key] if self.key else []

    @property
    def is_in_our_folder(self) -> bool:
        return Path(self.output).is_relative_to(settings.COMPILATIONS_DIR)

    @property
    def private_path(self) -> Path:
        return settings.MEDIA_ROOT / store.PRIVATE / "compilations" / str(self.pk) / str(self)

    @property
    def path(self) -> Path:
        return self.private_path if self.private_path.exists() else Path(self.output)

    @property
    def has_its_file(self) -> bool:
        if self.key:
            return store.exists(self.key)
        return self.path.is_file() and self.path.stat().st_size == self.size


class CompilationJob(models.Model):
    """A compilation that was ordered in the console, until it is made. Deleting the row cancels it."""

    order_json = models.JSONField()
    progress = models.FloatField(default=0)
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)
    ordered_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return Path(self.order_json["output"]).name if self.order_json["output"] else "A compilation"


class CompiledClip(models.Model):
    compilation = models.ForeignKey(Compilation, models.CASCADE)
    clip = models.ForeignKey(Clip, models.CASCADE)
    revision = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{self.clip} in {self.compilation}"
