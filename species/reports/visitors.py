"""Who came, and how often, for films and the channel's cards."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Count, Max, QuerySet

from clips.inference.protocols import ANIMAL
from species.models import Sighting
from species.reports import reading
from species.reports.scope import USUAL_GAP
from species.taxonomy.tree import is_vague


class Visitor(NamedTuple):
    species_id: int
    name: str
    scientific_name: str
    times: int  # its sightings or its visits, as was asked for


def by_sightings(seen: QuerySet[Sighting]) -> list[Visitor]:
    """The database does the counting, so this suits a whole archive. "Animal" is left out."""
    named = seen.filter(is_repeat=False).exclude(species__name=ANIMAL).order_by()
    columns = named.values_list("species", "species__name", "species__scientific_name")
    rows = columns.annotate(Max("local_name"), Count("pk"))
    return _in_order(Visitor(pk, local or name, latin, count) for pk, name, latin, local, count in rows)


def by_visits(seen: QuerySet[Sighting]) -> list[Visitor]:
    """Joins these sightings into visits as the report does. One whose time is doubtful counts by itself."""
    visits = reading.visits_among(reading.records_of(seen.filter(clip__time_doubtful=False)), USUAL_GAP)
    counts = Counter(visit.species_id for visit in visits)
    counts.update(seen.filter(clip__time_doubtful=True, is_repeat=False).values_list("species", flat=True))
    counted = (visitor._replace(times=counts[visitor.species_id]) for visitor in by_sightings(seen))
    return _in_order(visitor for visitor in counted if visitor.times)


def _in_order(visitors: Iterable[Visitor]) -> list[Visitor]:
    """The commonest first, and broad groups such as "Bird" last."""
    return sorted(visitors, key=lambda visitor: (is_vague(visitor.name), -visitor.times, visitor.name))
