"""The list of species, a page for each, and visits that look alike."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.core.cache import cache
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from redis import RedisError

from clips.editing.spans import Span
from clips.media.recording_time import moment_in
from clips.models import Area, Clip
from clips.models.footage import filmed_at
from clips.models.languages import ENGLISH, LANGUAGES
from clips.publishing import policy
from species.models import Sighting, Species
from species.naming import learning
from species.reports import activity
from species.reports.activity import Activity, Occurrence, Place
from species.sightings import queries
from species.taxonomy import lists, translations
from wildlife_site.console import fields, listings
from wildlife_site.console.responses import action, cleaned, page
from wildlife_site.ops.monitoring import totals
from wildlife_site.web.access import is_operator, is_viewer, only
from wildlife_site.web.action_log import log

PICTURES, RECORDINGS = 12, 6
COUNTED_ON_THE_SPOT, KEPT_S = 2000, 900


class NameForm(forms.Form):
    language = forms.ChoiceField(choices=LANGUAGES)
    name = forms.CharField(required=False, max_length=100)


class FilterForm(forms.Form):
    since = fields.DayField(label="From", required=False)
    until = fields.DayField(label="To", required=False)
    camera = fields.CameraField(required=False, empty_label="Every camera")

    def narrow(self, sightings: QuerySet[Sighting]) -> QuerySet[Sighting]:
        if not self.is_valid():
            return sightings.none()
        since, until, camera = self.cleaned_data.values()
        if since or until:
            dated = Clip.objects.recorded_between(since, until).exclude(time_doubtful=True)
            sightings = sightings.filter(clip__in=dated.order_by().values("pk"))
        return sightings.filter(clip__camera=camera) if camera else sightings


@only(is_viewer)
def species_list(request: HttpRequest) -> HttpResponse:
    counts = totals.current(published_only=not is_operator(request.user)).species
    best = queries.best_first().filter(species=OuterRef("pk"), kind=Sighting.Kind.SEEN)
    rows = Species.objects.annotate(best=Subquery(best.values("pk")[:1])).in_bulk(
        [count.id for count in counts]
    )
    names = translations.names_in(Area.objects.default().language, rows.values())
    listed = [(rows[count.id], names[rows[count.id]], count) for count in counts if count.id in rows]
    return page(request, "species_list", "Species", listed=listed, areas=Area.objects.all())


@only(is_viewer)
def species_page(request: HttpRequest, species_id: int) -> HttpResponse:
    species = get_object_or_404(Species, pk=species_id)
    sightings = listings.sightings_for(request.user).filter(species=species)
    if not (is_operator(request.user) or sightings.exists()):
        raise Http404
    form = FilterForm(request.GET)
    sightings = form.narrow(sightings)
    query = urlencode({name: request.GET.get(name, "") for name in form.fields})
    counted = _activity(sightings, f"activity:{species.pk}:{is_operator(request.user)}:{query[:150]}")
    languages = list(dict.fromkeys(language for area in Area.objects.all() for language in area.languages))
    names = [
        (language, LANGUAGES[language], translations.name_in(language, species))
        for language in languages
        if language != ENGLISH
    ]
    return page(
        request,
        "species",
        translations.name_in(Area.objects.default().language, species),
        species=species,
        form=form,
        query=query,
        names=names,
        activity=counted,
        seen=sum(seen for _, seen, _ in counted.by_area),
        heard=sum(heard for _, _, heard in counted.by_area),
        pictures=listings.of_sightings(
            sightings.filter(kind=Sighting.Kind.SEEN).order_by("-merit"), PICTURES
        ),
        recordings=_recordings(sightings),
        charts={
            "hour": {
                "labels": [f"{hour:02d}" for hour in range(24)],
                "sun": {"rise": counted.sunrise_h, "set": counted.sunset_h},
                **counted.by_hour,
            },
            "week": {"labels": [f"{day.day} {day:%b %y}" for day in counted.weeks], **counted.by_week},
        },
    )


@only(is_operator)
def similar(request: HttpRequest, sighting_id: int) -> HttpResponse:
    """Shows the visits that look like this one on the Review page, so that they can be named together."""
    sighting = get_object_or_404(Sighting, pk=sighting_id)
    cosines = learning.similar(sighting, Sighting.objects.current())
    found: list[Any] = listings.of_sightings(Sighting.objects.filter(pk__in=cosines), len(cosines))
    for match in found:
        match.alike = cosines[match.pk]
    return page(
        request,
        "review",
        "Similar visits",
        like=sighting,
        sightings=sorted(found, key=lambda match: -match.alike),
        suggestions=lists.suggestions(Area.objects.all()),
    )


@action
def translate_species(request: HttpRequest, species_id: int) -> str:
    species, asked = get_object_or_404(Species, pk=species_id), cleaned(NameForm(request.POST))
    translations.rename(species, asked["language"], " ".join(asked["name"].split()))
    name = translations.name_in(asked["language"], species)
    return log(request, species, f"In {LANGUAGES[asked['language']]} it is {name}. Its captions will follow.")


def _activity(sightings: QuerySet[Sighting], cache_key: str) -> Activity:
    with suppress(RedisError):
        if kept := cache.get(cache_key):
            return kept
    places = {area.pk: Place(area.name, area.zone, area.place) for area in Area.objects.all()}
    rows = (
        sightings.filter(is_repeat=False)
        .order_by()
        .values_list(
            "clip__area",
            "kind",
            "clip__recorded_at",
            "clip__photos_json",
            "source_start_s",
            "clip__time_doubtful",
        )
    )
    counted = activity.summarise(
        Occurrence(places[area], kind, moment_in(at, filmed_at(photos, start_s)), is_doubtful)
        for area, kind, at, photos, start_s, is_doubtful in rows.iterator()
    )
    if sum(seen + heard for _, seen, heard in counted.by_area) > COUNTED_ON_THE_SPOT:
        with suppress(RedisError):
            cache.set(cache_key, counted, KEPT_S)
    return counted


def _recordings(sightings: QuerySet[Sighting]) -> list[tuple[Sighting, Span | None]]:
    """Each with where it can be heard in the published clip. Those that can be come first."""
    heard = sightings.filter(kind=Sighting.Kind.HEARD).annotate(is_published=policy.is_published("clip"))
    found: list[tuple[Sighting, Span | None]] = []
    for sighting in heard.select_related("species", "clip__area").order_by("-merit")[: 5 * RECORDINGS]:
        edit_list = sighting.clip.edit_list if sighting.is_published else None
        times = (
            edit_list.audible_in_cut([Span(sighting.source_start_s, sighting.source_end_s)])
            if edit_list
            else []
        )
        found.append((sighting, max(times, key=lambda span: span.length, default=None)))
    return sorted(found, key=lambda pair: pair[1] is None)[:RECORDINGS]
