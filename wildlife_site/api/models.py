from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from clips.models import Area, Clip
from clips.models.footage import ClipQuerySet


class Token(models.Model):
    class Scope(models.TextChoices):
        READ = "read", "Read: lists, published media and events"
        UPLOAD = "upload", "Upload: add clips, and follow them"
        OPERATE = "operate", "Operate: correct, run again, make films, cut away and resume"
        CUT_AWAY = "cut_away", "Cut away: only take a live camera off air, as for a door sensor"
        METRICS = "metrics", "Metrics: for Prometheus"

    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    scopes = models.JSONField()
    # Empty means all. Not a relation: deleting its only area must not leave it with every area.
    area_ids = models.JSONField(default=list)
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)
    used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def areas(self) -> models.QuerySet[Area]:
        return Area.objects.filter(self.reaches("pk"))

    @property
    def clips(self) -> ClipQuerySet:
        """The API's queries start here, so that no token reads beyond its areas."""
        return Clip.objects.filter(self.reaches("area"))

    def reaches(self, area_field: str) -> Q:
        return Q(**{f"{area_field}__in": self.area_ids}) if self.area_ids else Q()


class Receipt(models.Model):
    """The answer that was given to a request with an idempotency key."""

    token = models.ForeignKey(Token, models.CASCADE, related_name="receipts")
    key = models.CharField(max_length=200)
    request_digest = models.CharField(max_length=64)
    answer = models.JSONField()
    written_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["token", "key"], name="one_receipt_a_key")]

    def __str__(self) -> str:
        return self.key
