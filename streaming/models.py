from django.db import models
from django.utils import timezone

from clips.models import Clip


class Compilation(models.Model):
    """A finished compilation. The file is the user's, wherever they asked for it."""

    output = models.TextField()
    duration_s = models.FloatField("duration (s)")
    made_at = models.DateTimeField(default=timezone.now)
    clips = models.ManyToManyField(Clip, related_name="compilations")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.output
