from pathlib import Path
from typing import Any

from django import forms
from django.conf import settings
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from clips.durations import parse_duration
from clips.models import Area, Job
from clips.models.footage import ClipQuerySet
from highlights.posting import sources
from species.models import Species
from species.moments import scoring
from species.sightings.never_aired import airable
from streaming.compilation import extras, jobs, service
from streaming.compilation.files import has_its_video
from streaming.compilation.orders import LONGEST_TITLE, Order
from streaming.compilation.queries import withdrawn_parts
from streaming.models import Compilation
from streaming.youtube.texts import TITLE_CHARACTERS
from wildlife_site.console import fields, listings
from wildlife_site.console.pages import posts
from wildlife_site.console.responses import action, cleaned, page
from wildlife_site.web.access import is_operator, is_viewer, only
from wildlife_site.web.action_log import log

MOST_CHOSEN = 300


class OrderForm(forms.Form):
    best = forms.ChoiceField(
        label="Kind",
        choices=[("on", "Best moments"), ("", "Whole clips")],
        required=False,
        initial="on",
    )
    title = forms.CharField(
        required=False, max_length=LONGEST_TITLE, help_text="For a film of the best moments."
    )
    duration = forms.CharField(
        label="Length", initial="10m", max_length=40, help_text="Such as 90s, 10m or 1h30m."
    )
    name = forms.CharField(
        label="File name", required=False, max_length=60, help_text="Empty for today's date."
    )
    source = forms.ChoiceField(
        label="Clips", choices=[("all", "Aired or not"), ("ready", "Not yet aired"), ("archive", "Aired")]
    )
    area = forms.ModelChoiceField(Area.objects.all(), required=False, empty_label="Every area")
    species = forms.ModelChoiceField(Species.objects.all(), required=False, empty_label="Every species")
    since = fields.DayField(label="Recorded from", required=False)
    until = fields.DayField(label="Recorded to", required=False)
    captions = forms.BooleanField(label="Show names and the logo", required=False, initial=True)
    mark_used = forms.BooleanField(
        label="Mark whole clips as used, so that the next one is new", required=False, initial=True
    )
    include_used = forms.BooleanField(label="Include clips that are already used", required=False)
    overwrite = forms.BooleanField(label="Overwrite a file of this name", required=False)

    def clean_best(self) -> bool:
        return bool(self.cleaned_data["best"])

    def clean_duration(self) -> float:
        try:
            return parse_duration(self.cleaned_data["duration"])
        except ValueError as error:
            raise ValidationError(f"{error}.") from error

    def clean_species(self) -> str:
        species = self.cleaned_data["species"]
        return species.scientific_name or species.name if species else ""

    def clean_name(self) -> Path | None:
        name = self.cleaned_data["name"]
        if "/" in name or "\\" in name or name.startswith(".") or not name.isprintable():
            raise ValidationError("Give a plain name, with no folder.")
        return (
            settings.COMPILATIONS_DIR / (name if name.lower().endswith(".mp4") else f"{name}.mp4")
            if name
            else None
        )


@only(is_operator)
def compilations(request: HttpRequest) -> HttpResponse:
    return page(request, "compilations", "Compilations", form=OrderForm())


@only(is_viewer)
def compilation(request: HttpRequest, compilation_id: int) -> HttpResponse:
    row = get_object_or_404(listings.compilations_for(request.user), pk=compilation_id)
    return page(
        request,
        "compilation",
        str(row),
        compilation=row,
        clip_count=row.shown_clips.count(),
        side_suffixes=row.side_suffixes,
        withdrawn=withdrawn_parts().filter(compilation=row).select_related("clip"),
        exists=has_its_video(row),
        posting=posts.offer(row.posts.all()) if is_operator(request.user) else None,
        post_title=sources.FilmSource(row).title[:TITLE_CHARACTERS],
    )


@action
def order_compilation(request: HttpRequest) -> str:
    asked = cleaned(OrderForm(request.POST))
    area = asked.pop("area")
    order = Order(
        duration_s=asked.pop("duration"), output=asked.pop("name"), area_id=area and area.pk, **asked
    )
    return log(request, str(jobs.order_once(order)), "Ordered a compilation.")


def order_film_of(request: HttpRequest, clips: ClipQuerySet) -> dict[str, Any]:
    ids = tuple(airable().filter(pk__in=clips).values_list("pk", flat=True)[: MOST_CHOSEN + 1])
    if not 0 < len(ids) <= MOST_CHOSEN:
        raise ValidationError(f"Select from 1 to {MOST_CHOSEN} published clips that may be aired.")
    job = jobs.order_once(Order(extras.ROOMY_S + scoring.LONGEST_S * len(ids), clip_ids=ids, best=True))
    return {"message": log(request, str(job), "Ordered a film."), "url": reverse("compilations")}


@action
def remake_compilation(request: HttpRequest, compilation_id: int) -> dict[str, Any]:
    row = get_object_or_404(Compilation, pk=compilation_id)
    job = jobs.order(service.order_to_remake(row))
    return {
        "message": log(request, row, f"It is being made again, as {job}."),
        "url": reverse("compilations"),
    }


@action
def cancel_compilation(request: HttpRequest, job_id: int) -> str:
    job = get_object_or_404(Job.objects.compilations(), pk=job_id)
    Job.objects.filter(pk=job_id).delete()
    return "Cleared." if job.failure else log(request, str(job), "Cancelled a compilation.")


@action
def delete_compilation(request: HttpRequest, compilation_id: int) -> dict[str, Any]:
    row = get_object_or_404(Compilation, pk=compilation_id)
    log(request, row, "Deleted.")
    was_ours = service.delete(row)
    message = (
        "Deleted."
        if was_ours
        else f"Taken off the list. {row} is in a folder of your own, and is yours to delete."
    )
    return {"message": message, "url": reverse("compilations")}
