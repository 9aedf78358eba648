from django.db import models


class Place(models.TextChoices):
    PRIVATE = "private"
    MOVING = "moving"  # or left half moved by a crash
    PUBLIC = "public"


class HasPublishedFiles(models.Model):
    """A row whose files lie in a public folder only while they may go out. See `storage.withdrawal`."""

    place = models.CharField(max_length=7, choices=Place, default=Place.PRIVATE, editable=False)

    class Meta:
        abstract = True

    @property
    def keys(self) -> list[str]:
        raise NotImplementedError
