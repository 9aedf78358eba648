from django.db import models

from clips.models import Clip


class SpeciesManager(models.Manager["Species"]):
    def for_names(self, name: str, scientific_name: str) -> "Species":
        """One row for a species, whichever model named it and by whichever of its names."""
        known = self.filter(scientific_name__iexact=scientific_name).first() if scientific_name else None
        defaults = {"name": name, "scientific_name": scientific_name}
        return known or self.get_or_create(name__iexact=name, defaults=defaults)[0]


class Species(models.Model):
    """A species, or a group such as "Fox" or "Bird", which has no scientific name."""

    name = models.CharField(max_length=100, unique=True)
    scientific_name = models.CharField(max_length=100, blank=True)

    objects = SpeciesManager()

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "species"
        constraints = [
            models.UniqueConstraint(
                fields=["scientific_name"], condition=~models.Q(scientific_name=""), name="one_row_a_species"
            )
        ]

    def __str__(self) -> str:
        return self.name


class SightingQuerySet(models.QuerySet["Sighting"]):
    def current(self) -> "SightingQuerySet":
        return self.filter(withdrawn_at=None)


class Sighting(models.Model):
    """It keeps its id across re-runs, and is withdrawn rather than deleted."""

    class Kind(models.TextChoices):
        SEEN = "seen"
        HEARD = "heard"

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="sightings")
    species = models.ForeignKey(Species, models.PROTECT, related_name="sightings")
    kind = models.CharField(max_length=5, choices=Kind)
    source_start_s = models.FloatField("start (s)")
    source_end_s = models.FloatField("end (s)")
    confidence = models.FloatField()
    model_name = models.CharField("model", max_length=255)
    withdrawn_at = models.DateTimeField(null=True, blank=True)
    confirmed_as = models.ForeignKey(Species, models.PROTECT, null=True, blank=True, related_name="+")

    objects = SightingQuerySet.as_manager()

    class Meta:
        ordering = ["-clip_id", "source_start_s"]

    def __str__(self) -> str:
        return f"{self.species} {self.kind}"

    @property
    def is_confirmed(self) -> bool:
        """By an operator, and under the name that it has now."""
        return self.confirmed_as_id == self.species_id
