"""Who came, and how often."""

from typing import NamedTuple

from django.db.models import Count, Max, QuerySet

from clips.inference.protocols import ANIMAL
from species.models import Sighting
from species.taxonomy.tree import is_vague


class Visitor(NamedTuple):
    species_id: int
    name: str
    scientific_name: str
    visits: int


def among(seen: QuerySet[Sighting]) -> list[Visitor]:
    """The commonest first, and broad groups such as "Bird" last. "Animal" is left out."""
    named = seen.filter(is_repeat=False).exclude(species__name=ANIMAL).order_by()
    rows = named.values_list("species", "species__name", "species__scientific_name").annotate(
        Max("local_name"), Count("pk")
    )
    found = (Visitor(pk, local or name, scientific, count) for pk, name, scientific, local, count in rows)
    return sorted(found, key=lambda one: (is_vague(one.name), -one.visits, one.name))
