from django.db import models

from clips.models.footage import SORT_NAME_LENGTH, Clip


class Photo(models.Model):
    """One original of a burst. Change a burst's photos through `clips.grouping.bursts`."""

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="photo_files")
    name = models.CharField(max_length=255)
    sort_name = models.CharField(max_length=SORT_NAME_LENGTH)
    sha256 = models.CharField("SHA-256", max_length=64, unique=True)
    size = models.PositiveBigIntegerField()
    key = models.CharField(max_length=255)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    picture_hash = models.CharField(max_length=64, blank=True, db_index=True)
    is_timed = models.BooleanField(default=False, help_text="A timer took it, and not the motion sensor.")
    taken_s = models.FloatField(default=0, help_text="After its burst's first photo.")
    is_deleted = models.BooleanField(default=False, help_text="By a retention rule.")
    # A photo with no EXIF is a clip of its own until its printed time is read. Its sender was given that id.
    first_clip_id = models.BigIntegerField(null=True, db_index=True)

    class Meta:
        ordering = ["taken_s", "sort_name", "pk"]

    def __str__(self) -> str:
        return self.name
