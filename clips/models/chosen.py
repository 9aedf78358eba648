from django.db import models


class ChosenModel(models.Model):
    """Which model does a job in this home. Read and change it through `clips.inference.choice`."""

    KINDS = ("finder", "detector", "witness", "sight", "sound", "birdsong")

    kind = models.CharField(max_length=20, unique=True, choices=[(kind, kind) for kind in KINDS])
    description = models.JSONField(editable=False)
    note = models.TextField(blank=True, help_text="Why a better model is not in use.")

    class Meta:
        verbose_name = "model"
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.description["title"]
