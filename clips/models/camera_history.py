from datetime import datetime, timedelta

from django.db import models

from clips.models.areas import NAME_LENGTH, Camera

# A live camera's period is extended this often, and goes on over an outage that is shorter than the bridge.
NOTED_EVERY_S, BRIDGED = 60, timedelta(minutes=5)


class FormerName(models.Model):
    """Files find their camera by their folder's name, so they still do after it is renamed or merged."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="former_names")
    name = models.CharField(max_length=NAME_LENGTH)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class FormerPlace(models.Model):
    """Where a camera stood until it was moved. With no coordinates, it was placed by its area."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="former_places")
    until = models.DateTimeField()
    latitude = models.FloatField(null=True)
    longitude = models.FloatField(null=True)

    class Meta:
        ordering = ["until", "pk"]

    def __str__(self) -> str:
        return "its area's place" if self.latitude is None else f"{self.latitude}, {self.longitude}"


class CameraPeriod(models.Model):
    class Kind(models.TextChoices):
        OUT = "out", "Out and working"
        NOT_WORKING = "not_working", "Not working"
        CONNECTED = "connected"

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="periods")
    kind = models.CharField(max_length=12, choices=Kind)
    start = models.DateTimeField()
    end = models.DateTimeField(null=True, help_text="Empty while it goes on.")

    class Meta:
        ordering = ["start"]

    def __str__(self) -> str:
        return f"{self.camera}: {self.get_kind_display()}"

    @classmethod
    def note_connected(cls, camera_id: int, now: datetime) -> None:
        own = cls.objects.filter(camera=camera_id, kind=cls.Kind.CONNECTED)
        if not own.filter(end__range=(now - BRIDGED, now)).update(end=now):
            cls.objects.create(camera_id=camera_id, kind=cls.Kind.CONNECTED, start=now, end=now)
