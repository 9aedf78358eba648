"""An area's species list, as boxes to tick."""

import hashlib
from collections.abc import Iterable
from itertools import groupby

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from clips.corrections import areas
from clips.models import Area
from species.taxonomy import expected_birds, lists
from species.taxonomy.tree import Checklist, Taxon, region_at
from wildlife_site.console.responses import action, page
from wildlife_site.web.access import is_operator, only
from wildlife_site.web.action_log import log

HEADINGS = {"Mammal": "Mammals", "Bird": "Birds"}


@only(is_operator)
def area_species(request: HttpRequest, area_id: int) -> HttpResponse:
    area = get_object_or_404(Area, pk=area_id)
    checklist, expected = lists.own_checklist(area), expected_birds.at(area)
    listed = {taxon.scientific_name for taxon in checklist.species}
    return page(
        request,
        "area_species",
        f"Species at {area}",
        area=area,
        region=region_at(*area.place) if area.place else None,
        groups=_under_headings(checklist),
        is_waiting=area.place and expected is None,
        offered=sorted(
            (bird for bird in expected or () if bird.scientific_name not in listed),
            key=lambda bird: bird.name,
        ),
        version=_version(area),
    )


@action
def save_area_species(request: HttpRequest, area_id: int) -> str:
    area = get_object_or_404(Area, pk=area_id)
    if request.POST.get("version") != _version(area):
        raise ValidationError("The list has been changed since this page was opened. Reload it.")
    before = lists.own_checklist(area).species
    if "reset" in request.POST:
        area.species_list = ""
    else:
        try:
            added = lists.parse(request.POST.get("added", ""))
        except lists.ListError as error:
            raise ValidationError(str(error)) from error
        ticked = set(request.POST.get("ticked", "").splitlines())
        shown = [*before, *(expected_birds.at(area) or ())]
        if not (taxa := [*(bird for bird in shown if bird.scientific_name in ticked), *added]):
            raise ValidationError("Tick or add at least one species.")
        area.species_list = area.species_list if set(taxa) == set(before) else _as_text(taxa)
    areas.save(area)
    after = lists.own_checklist(area).species
    new, gone = len(set(after) - set(before)), len(set(before) - set(after))
    message = log(request, area, f"Saved its species list. Added: {new:,}. Removed: {gone:,}.")
    return message + " Its clips will be named again in the background." * bool(new or gone)


def _under_headings(checklist: Checklist) -> list[tuple[str, list[Taxon]]]:
    def heading(taxon: Taxon) -> str:
        return next(
            (HEADINGS[group] for group in checklist.lineage(taxon.name) if group in HEADINGS), "Others"
        )

    ordered = sorted(checklist.species, key=lambda taxon: (heading(taxon), taxon.name))
    return [(name, list(taxa)) for name, taxa in groupby(ordered, heading)]


def _as_text(taxa: Iterable[Taxon]) -> str:
    return "\n".join(sorted({taxon.as_line() for taxon in taxa}))


def _version(area: Area) -> str:
    return hashlib.sha256(ascii((area.species_list, area.place)).encode()).hexdigest()
