"""The birds to offer an area for its list. A worker asks BirdNET's range model for them."""

from django.db.models import F, QuerySet

from clips.inference.catalogue import Kind
from clips.inference.choice import model_for
from clips.models import Area
from species.models import ExpectedBirds
from species.taxonomy import lists
from species.taxonomy.tree import Checklist, Taxon


def outdated() -> QuerySet[Area]:
    return Area.objects.exclude(latitude=None).exclude(pk__in=_current().values("area"))


def work_out() -> None:
    for area in outdated():
        assert area.place
        expected = model_for(Kind.BIRDSONG)[1].expected_at(*area.place, None)
        values = dict(zip(("latitude", "longitude"), area.place, strict=True))
        names = sorted(bird.scientific_name for bird in expected)
        ExpectedBirds.objects.update_or_create(area=area, defaults={**values, "scientific_names": names})


def at(area: Area) -> list[Taxon] | None:
    """None until they have been worked out. BirdNET's frogs, insects and mammals are left out."""
    if not (row := _current().filter(area=area).first()):
        return None
    taxa = list(dict.fromkeys(taxon for name in row.scientific_names for taxon in lists.known(name)))
    checklist = Checklist(taxa, is_local=True)
    return [taxon for taxon in taxa if checklist.is_within(taxon.name, lists.BIRD)]


def _current() -> QuerySet[ExpectedBirds]:
    return ExpectedBirds.objects.filter(latitude=F("area__latitude"), longitude=F("area__longitude"))
