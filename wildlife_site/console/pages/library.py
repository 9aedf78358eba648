"""Clips, highlights and compilations, newest arrival first. A page starts where the last one ended."""

from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse

from clips.models import Area, Camera, Clip
from clips.models.footage import IS_HELD, ClipQuerySet
from clips.models.stages import Stage
from highlights import weekly
from highlights.queries import published_highlights
from species.models import Sighting, Species
from streaming.models import CompiledClip
from wildlife_site.console import fields, listings
from wildlife_site.console.responses import page
from wildlife_site.web.access import is_operator, is_viewer, only

PAGE = 48
Status = Clip.Status
PUBLISHED_STATES = {
    "": ("All", Q()),
    "ready": ("Ready", Q(status=Status.READY, aired_at=None, pulled_at=None, expired_at=None) & ~IS_HELD),
    "aired": ("Aired", Q(aired_at__isnull=False)),
    "starred": ("Starred", Q(starred_at__isnull=False)),
    "used": ("Used", Q(used_at__isnull=False)),
    "highlights": ("Highlights", Q()),
    "compilations": ("Compilations", Q()),
}
STATES = PUBLISHED_STATES | {
    "in-flight": ("Being processed", Q(status=Status.PROCESSING)),
    "held": ("Held", IS_HELD & ~Q(status=Status.DISCARDED)),
    "pulled": ("Pulled", Q(pulled_at__isnull=False)),
    "locked": ("Locked", Q(locked_at__isnull=False)),
    "doubtful": ("Doubtful time", Q(time_doubtful=True)),
    "discarded": ("Discarded", Q(status=Status.DISCARDED)),
    "failed": ("Failed", Q(status=Status.FAILED)),
}


class FilterForm(forms.Form):
    state = forms.ChoiceField(
        choices=[(name, name) for name in STATES], required=False, widget=forms.HiddenInput
    )
    area = forms.ModelChoiceField(Area.objects.all(), required=False, empty_label="Every area")
    camera = fields.CameraField(required=False, empty_label="Every camera")
    species = forms.ModelChoiceField(Species.objects.all(), required=False, empty_label="Every species")
    since = fields.DayField(required=False, label="From")
    until = fields.DayField(required=False, label="To")
    before = fields.IdField(required=False)

    def narrow(self, clips: ClipQuerySet) -> ClipQuerySet:
        """Applies every filter but the species and the page."""
        asked = self.cleaned_data
        clips = clips.filter(STATES[asked["state"]][1]).recorded_between(asked["since"], asked["until"])
        return clips.filter(**{name: asked[name] for name in ("area", "camera") if asked[name]})

    def matching(self, clips: ClipQuerySet) -> ClipQuerySet:
        species = self.cleaned_data["species"]
        shown = Exists(Sighting.objects.current().filter(clip=OuterRef("pk"), species=species))
        return self.narrow(clips).filter(shown) if species else self.narrow(clips)


@only(is_viewer)
def library(request: HttpRequest) -> HttpResponse:
    form, user = FilterForm(request.GET), request.user
    states = STATES if is_operator(user) else PUBLISHED_STATES
    if not is_operator(user):
        form.fields["state"].choices = [(name, name) for name in states]  # type: ignore[attr-defined]
        form.fields["species"].queryset = fields.species_published()  # type: ignore[attr-defined]
    # An old link may still name a species that is no longer offered.
    names: Any = form.fields["species"]
    in_use = names.queryset.filter(Exists(Sighting.objects.current().filter(species=OuterRef("pk"))))
    names.widget.choices = [("", names.empty_label), *in_use.values_list("pk", "name")]
    rows: list[Any] = _page_of(form, user) if form.is_valid() else []
    return page(
        request,
        "library",
        "Library",
        form=form,
        areas=Area.objects.all(),
        camera_names=Camera.objects.values_list("name", flat=True).distinct(),
        state=request.GET.get("state", ""),
        states={name: label for name, (label, _) in states.items()},
        rows=rows[:PAGE],
        older=rows[PAGE - 1].pk if len(rows) > PAGE else None,
        newest=Clip.objects.values_list("pk", flat=True).first(),
        stages=Stage,
        offers=weekly.offers() if is_operator(user) and request.GET.dict() == {"state": "highlights"} else [],
    )


def _page_of(form: FilterForm, user: Any) -> list[Any]:
    asked, clips = form.cleaned_data, listings.clips_for(user)
    earlier = Q(pk__lt=asked["before"]) if asked["before"] else Q()
    is_narrowed = any(asked[name] for name in ("area", "camera", "species", "since", "until"))

    if asked["state"] == "highlights":
        made = published_highlights().filter(earlier)
        made = made.filter(name=asked["species"].name) if asked["species"] else made
        return listings.of_highlights(
            made.filter(Exists(form.narrow(clips).filter(pk=OuterRef("clip")))).order_by("-pk"),
            PAGE + 1,
        )
    if asked["state"] == "compilations":
        parts = CompiledClip.objects.filter(
            Exists(form.matching(clips).filter(pk=OuterRef("clip"))), compilation=OuterRef("pk"), is_bed=False
        )
        return listings.of_compilations(
            listings.compilations_for(user).filter(earlier, Exists(parts) if is_narrowed else Q()), PAGE + 1
        )

    if asked["since"] or asked["until"]:
        return _by_recording_time(form.matching(clips), asked["before"])

    clips = form.narrow(clips)
    if asked["species"]:
        # From the sightings' side, so that a rare species is found as quickly as a common one.
        sightings = asked["species"].sightings.current().filter(Exists(clips.filter(pk=OuterRef("clip"))))
        sightings = sightings.filter(clip__lt=asked["before"]) if asked["before"] else sightings
        ids = sightings.order_by("-clip_id").values_list("clip", flat=True).distinct()
    else:
        ids = clips.filter(earlier).values_list("pk", flat=True)
    return listings.of_clips(Clip.objects.filter(pk__in=list(ids[: PAGE + 1])), PAGE + 1)


def _by_recording_time(clips: ClipQuerySet, before: int | None) -> list[Clip]:
    if last := Clip.objects.filter(pk=before or 0).values_list("recorded_at", flat=True).first():
        clips = clips.filter(recorded_at__lte=last).exclude(recorded_at=last, pk__gte=before)
    return listings.of_clips(clips.order_by("-recorded_at", "-pk"), PAGE + 1)
