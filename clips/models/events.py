from django.db import models
from django.utils import timezone

from clips.models.areas import Area
from clips.models.footage import Clip


class Event(models.Model):
    """One revision of a piece of news. Rows are never changed, and their ids are in the order of commit."""

    class Kind(models.TextChoices):
        SEEN = "seen", "Seen"
        HEARD = "heard", "Heard"
        FAILURE = "failure", "A clip failed"
        CHANNEL = "channel", "Channel down"
        DISK = "disk", "Disk low or missing"
        CARD = "card", "Card done"
        CAMERA = "camera", "Camera down"
        WORK = "work", "Work has stopped"
        BACKUP = "backup", "Backup failed"
        DAILY = "daily", "Daily report"
        FILM = "film", "The week's film is ready"
        YOUTUBE = "youtube", "Trouble with YouTube"
        POST = "post", "News from YouTube"
        CUT_AWAY = "cut_away", "Camera cut away"
        WEBSITE = "website", "Trouble with the website"

    class Change(models.TextChoices):
        NEW = "new"
        CORRECTED = "corrected"
        CONFIRMED = "confirmed"
        WITHDRAWN = "withdrawn"
        PULLED = "pulled", "Taken down"
        RESTORED = "restored", "Put back"
        ENDED = "ended"

    SIGHTINGS = (Kind.SEEN, Kind.HEARD)
    # Each of these is new when it begins, and has a second revision when it ends.
    TROUBLES = (Kind.CHANNEL, Kind.DISK, Kind.CAMERA, Kind.WORK, Kind.BACKUP, Kind.YOUTUBE, Kind.WEBSITE)
    RETRACTIONS = (Change.WITHDRAWN, Change.PULLED)

    subject = models.CharField("id", max_length=60)
    revision = models.PositiveIntegerField(default=1)
    kind = models.CharField(max_length=10, choices=Kind)
    change = models.CharField(max_length=10, choices=Change, default=Change.NEW)
    area = models.ForeignKey(Area, models.CASCADE, null=True, related_name="+")
    clip = models.ForeignKey(Clip, models.CASCADE, null=True, related_name="events")
    description = models.TextField()
    details = models.JSONField(default=dict)
    occurred_at = models.DateTimeField(default=timezone.now)
    written_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["subject", "revision"], name="one_event_a_revision")]
        indexes = [models.Index(fields=["kind", "id"]), models.Index(fields=["area", "occurred_at"])]

    def __str__(self) -> str:
        return self.description
