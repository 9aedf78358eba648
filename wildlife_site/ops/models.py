from django.db import models
from django.utils import timezone


class Tally(models.Model):
    """The home page's totals for a large archive, as the scheduler last counted them."""

    published_only = models.BooleanField(unique=True)
    data = models.JSONField()
    stale_at = models.DateTimeField()

    def __str__(self) -> str:
        return "Published totals" if self.published_only else "Totals"


class FreshStart(models.Model):
    """It exists from the moment that one is asked for until it has been carried out."""

    erases_footage = models.BooleanField()
    asked_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(pk=1), name="one_fresh_start")]

    def __str__(self) -> str:
        return "Erase" if self.erases_footage else "Reset"
