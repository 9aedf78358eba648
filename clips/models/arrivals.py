from django.db import models
from django.utils import timezone

from clips.models.areas import Area
from clips.models.footage import Clip


class Arrival(models.Model):
    """One file that was offered to the intake, and what became of it."""

    class Outcome(models.TextChoices):
        TAKEN = "taken"
        DUPLICATE = "duplicate"
        REFUSED = "refused"

    area = models.ForeignKey(Area, models.CASCADE, related_name="arrivals")
    source = models.TextField()
    # Of path, size and time: a file that is left where it was is not read again.
    signature = models.CharField(max_length=64, db_index=True, editable=False)
    outcome = models.CharField(max_length=10, choices=Outcome)
    reason = models.TextField(blank=True)
    clip = models.ForeignKey(Clip, models.CASCADE, null=True, related_name="arrivals")
    arrived_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.source
