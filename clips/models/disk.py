from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from clips.models.single_row import SingleRow


class DiskSettings(SingleRow):
    floor_gb = models.FloatField(
        "floor (GB)",
        null=True,
        blank=True,
        validators=[MinValueValidator(0.001), MaxValueValidator(100_000)],
        help_text="No footage is taken in that would leave less free.",
    )
    # When the clock last leapt a day or more ahead. Nothing is deleted by age for a week after that.
    clock_leapt_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = verbose_name_plural = "disk settings"
        constraints = [models.CheckConstraint(condition=models.Q(pk=1), name="one_disk_settings")]

    def __str__(self) -> str:
        return "Disk"


class SpaceReading(models.Model):
    """How much of the media disk was free, about once an hour."""

    read_at = models.DateTimeField(default=timezone.now)
    free_bytes = models.PositiveBigIntegerField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.free_bytes:,} bytes free"
