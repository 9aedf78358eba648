from django.db import models

from clips.models.areas import Camera
from clips.models.footage import Clip


class CameraView(models.Model):
    """A small copy of a clip's first picture. It may show people, and is never shown to anyone."""

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="+")
    clip = models.OneToOneField(Clip, models.CASCADE, related_name="+")
    outline = models.BinaryField()
    picture = models.BinaryField()

    def __str__(self) -> str:
        return f"The view in {self.clip}"
