"""The library of clips, highlights and films.

The newest arrival comes first, and a page starts where the last one ended. A search has its own order.
"""

from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q
from django.http import QueryDict

from clips.models import Area, Clip
from clips.models.footage import IS_HELD, ClipQuerySet
from clips.models.stages import Stage
from highlights import weekly
from highlights.queries import published_highlights
from species.models import Sighting, Species
from species.search import daylight, finding
from species.search.by_words import Words
from streaming.models import CompiledClip
from wildlife_site.console import fields, listings
from wildlife_site.console.routes import Context, Request, page
from wildlife_site.ops.monitoring import totals
from wildlife_site.web.access import is_operator, is_viewer

PAGE = 48
Status = Clip.Status
PUBLISHED_STATES = {
    "": ("All", Q()),
    "ready": ("Ready", Q(status=Status.READY, aired_at=None, pulled_at=None, expired_at=None) & ~IS_HELD),
    "aired": ("Aired", Q(aired_at__isnull=False)),
    "starred": ("Starred", Q(starred_at__isnull=False)),
    "used": ("In a film", Q(used_at__isnull=False)),
    "highlights": ("Highlights", Q()),
    "compilations": ("Films", Q()),
}
MADE_OF_CLIPS = ("highlights", "compilations")
STATES = PUBLISHED_STATES | {
    "in-flight": ("Being processed", Q(status=Status.PROCESSING)),
    "held": ("Held", IS_HELD & ~Q(status=Status.DISCARDED)),
    "pulled": ("Taken down", Q(pulled_at__isnull=False)),
    "locked": ("Locked", Q(locked_at__isnull=False)),
    "doubtful": ("Doubtful time", Q(time_doubtful=True)),
    "discarded": ("Discarded", Q(status=Status.DISCARDED)),
    "failed": ("Failed", Q(status=Status.FAILED)),
}

# The other states are only among the filters.
TABS = ("", "starred", "held", "highlights", "compilations")
LIGHTS = {"": "Day and night", "day": "Day", "night": "Night"}
SEARCH_BOX = {"aria-label": "Search", "placeholder": "A species, a camera, a file name, or “deer in snow”"}


class FilterForm(fields.FootageForm):
    state = fields.one_of(*STATES, required=False, label="Show")
    area = forms.ModelChoiceField(Area.objects.all(), required=False, empty_label="Every area")
    species = forms.ModelChoiceField(Species.objects.all(), required=False, empty_label="Every species")
    light = forms.ChoiceField(label="Day or night", choices=LIGHTS, required=False)
    q = fields.optional_text(finding.LONGEST_TEXT, label="Search", widget=forms.SearchInput(SEARCH_BOX))
    before = fields.IdField(required=False)
    skip = fields.IdField(required=False, max_value=10**6)  # where a later page of a search starts
    field_order = ["state", "area", "camera", "species", "light"]

    def __init__(self, asked: QueryDict, user: Any) -> None:
        super().__init__(asked)
        self.with_notes = is_operator(user)

    def narrow(self, clips: ClipQuerySet) -> ClipQuerySet:
        """Applies every filter but the species, the search and the page."""
        asked = self.cleaned_data
        clips = clips.filter(STATES[asked["state"]][1]).recorded_between(asked["since"], asked["until"])
        clips = clips.filter(daylight.recorded_by(asked["light"])) if asked["light"] else clips
        return clips.filter(**{name: asked[name] for name in ("area", "camera") if asked[name]})

    def matching(self, clips: ClipQuerySet) -> ClipQuerySet:
        species = self.cleaned_data["species"]
        shown = Exists(Sighting.objects.current().filter(clip=OuterRef("pk"), species=species))
        return self.narrow(clips).filter(shown) if species else self.narrow(clips)

    def with_its_words(self, clips: ClipQuerySet) -> ClipQuerySet:
        """Without those that only look like a description, of which some are always wrong."""
        text = self.cleaned_data["q"]
        return clips.filter(Words(text, with_notes=self.with_notes).all_found()) if text else clips


@page("library/", "Library", is_viewer)
def library_page(request: Request) -> Context:
    form: Any = FilterForm(request.GET, request.user)
    operator, species = is_operator(request.user), form.fields["species"]
    states = {name: label for name, (label, _) in (STATES if operator else PUBLISHED_STATES).items()}
    form.fields["state"].choices = states
    if not operator:
        published = totals.current(published_only=True).species
        species.queryset = Species.objects.filter(pk__in=[count.id for count in published])
    # Only the widget's choices are narrowed, as an old link may still name a species that is not in use.
    in_use = species.queryset.filter(Exists(Sighting.objects.current().filter(species=OuterRef("pk"))))
    species.widget.choices = [("", species.empty_label), *in_use.values_list("pk", "name")]
    shown: Context = {"rows": []}
    if form.is_valid() and form.cleaned_data["q"] and form.cleaned_data["state"] not in MADE_OF_CLIPS:
        shown = _page_of_search(form, request.user)
    elif form.is_valid():
        rows = _page_of(form, request.user)
        shown = {"rows": rows[:PAGE], "older": rows[PAGE - 1].pk if len(rows) > PAGE else None}
    return (
        listings.camera_choices()
        | shown
        | {
            "form": form,
            "state": request.GET.get("state", ""),
            "tabs": {name: states[name] for name in TABS if name in states},
            "newest": Clip.objects.values_list("pk", flat=True).first(),
            "stages": Stage,
            "offers": weekly.offers() if operator and request.GET.dict() == {"state": "highlights"} else [],
        }
    )


def _page_of_search(form: FilterForm, user: Any) -> Context:
    start, clips = form.cleaned_data["skip"] or 0, form.matching(listings.clips_for(user))
    found = finding.find(form.cleaned_data["q"], clips, most=start + PAGE + 1, with_notes=form.with_notes)
    ids = found.clip_ids[start : start + PAGE]
    rows = sorted(listings.of_clips(clips.filter(pk__in=ids), PAGE), key=lambda clip: ids.index(clip.pk))
    return {
        "found": found,
        "rows": rows,
        "first_alike": next((clip for clip in rows if clip.pk in found.by_description), None),
        "more": start + PAGE if len(found.clip_ids) > start + PAGE else None,
    }


def _page_of(form: FilterForm, user: Any) -> list[Any]:
    """With one row more than is shown, which tells whether there is another page."""
    asked, clips, most = form.cleaned_data, form.with_its_words(listings.clips_for(user)), PAGE + 1
    species, before = asked["species"], asked["before"]
    earlier = Q(pk__lt=before) if before else Q()

    if asked["state"] == "highlights":
        made = published_highlights().filter(earlier, _has_clip_in(form.narrow(clips))).order_by("-pk")
        return list(listings.with_clips(made.filter(name=species.name) if species else made)[:most])
    if asked["state"] == "compilations":
        films = listings.compilations_for(user).filter(earlier)
        if any(asked[name] for name in ("area", "camera", "species", "since", "until", "light", "q")):
            parts = CompiledClip.objects.filter(compilation=OuterRef("pk"), is_bed=False)
            films = films.filter(Exists(parts.filter(_has_clip_in(form.matching(clips)))))
        return listings.of_compilations(films, most)
    if asked["since"] or asked["until"]:
        clips = form.matching(clips)
        if last := Clip.objects.filter(pk=before or 0).values_list("recorded_at", flat=True).first():
            clips = clips.filter(recorded_at__lte=last).exclude(recorded_at=last, pk__gte=before)
        return listings.of_clips(clips.order_by("-recorded_at", "-pk"), most)

    if species:
        # From the sightings' side, so that a rare species is found as quickly as a common one.
        sightings = species.sightings.current().filter(_has_clip_in(form.narrow(clips)))
        sightings = sightings.filter(clip__lt=before) if before else sightings
        ids = sightings.order_by("-clip_id").values_list("clip", flat=True).distinct()
    else:
        ids = form.narrow(clips).filter(earlier).values_list("pk", flat=True)
    return listings.of_clips(Clip.objects.filter(pk__in=list(ids[:most])), most)


def _has_clip_in(clips: ClipQuerySet) -> Exists:
    return Exists(clips.filter(pk=OuterRef("clip")))
