from django.db import models

from clips.models.footage import Clip

IS_PHOTO = models.Q(kind__startswith="photo-")


class Place(models.TextChoices):
    PRIVATE = "private"
    MOVING = "moving"  # or left half moved by a crash
    PUBLIC = "public"


class HasPublishedFiles(models.Model):
    """A row whose files are in a public folder only while they may go out. See `publishing.reconciler`."""

    place = models.CharField(max_length=7, choices=Place, default=Place.PRIVATE, editable=False)

    class Meta:
        abstract = True

    @property
    def keys(self) -> list[str]:
        raise NotImplementedError


class Output(HasPublishedFiles):
    """A file made from a clip's edit list. Ask `publishing.policy` before sending it anywhere."""

    class Kind(models.TextChoices):
        VIDEO = "clip.mp4"
        THUMBNAIL = "thumb.jpg"
        SRT = "clip.srt"
        VTT = "clip.vtt"

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="outputs")
    kind = models.CharField(max_length=20, help_text="A Kind, a photo, or a further language's track.")
    key = models.CharField(max_length=255)
    revision = models.PositiveIntegerField(help_text="Of the edit list that it was made from.")
    withdrawn = models.BooleanField(default=False)
    size = models.PositiveBigIntegerField(default=0)
    sha256 = models.CharField("SHA-256", max_length=64, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["clip", "kind"], name="one_output_of_a_kind")]

    def __str__(self) -> str:
        return self.key

    @property
    def keys(self) -> list[str]:
        return [self.key]

    @staticmethod
    def track_kind(language: str) -> str:
        return f"clip.{language}.vtt"

    @staticmethod
    def photo_kind(index: int) -> str:
        return f"photo-{index + 1}.jpg"
