from django.db import models

from clips.inference.catalogue import Kind, ModelSpec
from clips.values import from_json, to_json

JOBS = {
    Kind.DETECTOR: "Finds animals, people and vehicles",
    Kind.SIGHT: "Names species by sight",
    Kind.SOUND: "Finds voices and other unwanted sound",
    Kind.BIRDSONG: "Names species by sound",
}


class ChosenModel(models.Model):
    kind = models.CharField(max_length=20, unique=True, choices=[(kind.value, kind.value) for kind in Kind])
    description = models.JSONField(editable=False)
    note = models.TextField(blank=True, help_text="Why a better model is not in use.")

    class Meta:
        verbose_name = "model"
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.spec.title

    @property
    def job(self) -> str:
        return JOBS[Kind(self.kind)]

    @property
    def spec(self) -> ModelSpec:
        return from_json(ModelSpec, self.description)

    @classmethod
    def choose(cls, spec: ModelSpec, note: str = "") -> None:
        cls.objects.update_or_create(kind=spec.kind, defaults={"description": to_json(spec), "note": note})
