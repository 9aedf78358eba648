"""Keeps an area's sensitive species off the channel, and out of highlights and films."""

from functools import lru_cache

from django.db.models import Exists, OuterRef, Q

from clips.models import Area, Clip
from clips.models.footage import ClipQuerySet
from clips.publishing import policy
from species.models import Sighting, Species
from species.taxonomy import lists


def airable() -> ClipQuerySet:
    """Published, and with nothing in them that could be a species that their area never airs."""
    return policy.publishable().exclude(_may_show_one())


def kept_off_air() -> ClipQuerySet:
    return Clip.objects.filter(_may_show_one())


def _may_show_one() -> Q:
    sightings = Sighting.objects.current().filter(clip=OuterRef("pk"))
    has_no_name = Q(animal_s__gt=0) & ~Exists(sightings.filter(kind=Sighting.Kind.SEEN))
    found = Q(pk__in=[])
    for area in Area.objects.exclude(never_aired=""):
        newest = Species.objects.order_by("-pk").values_list("pk", "name").first()
        if (listed := _listed_species(area.never_aired, area.species_list, area.place, newest)) is not None:
            found |= Q(area=area) & (Exists(sightings.filter(species__in=listed)) | has_no_name)
    return found


@lru_cache(maxsize=100)
def _listed_species(
    text: str, area_list: str, place: tuple[float, float] | None, newest: tuple[int, str] | None
) -> list[int] | None:
    """None for a list that names nothing.

    The channel asks every second, so it is worked out again only when a list changes or a species is added.
    """
    latitude, longitude = place or (None, None)
    if not (
        listed := lists.Selection(text, Area(species_list=area_list, latitude=latitude, longitude=longitude))
    ):
        return None
    return [
        species.pk
        for species in Species.objects.all()
        if listed.may_include(species.name, species.scientific_name)
    ]
