from pathlib import Path

from django import forms
from django.conf import settings
from django.core.exceptions import ValidationError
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
from wildlife_site.console.pages import youtube
from wildlife_site.console.routes import Answer, Context, Request, action, cleaned, log, page
from wildlife_site.web.access import is_operator, is_viewer

MOST_CHOSEN = 300
KINDS = {"on": "Best moments", "": "Whole clips"}
SOURCES = {"all": "Aired or not", "ready": "Not yet aired", "archive": "Aired"}


class OrderForm(forms.Form):
    best = forms.ChoiceField(label="Kind", choices=KINDS, required=False, initial="on")
    title = fields.optional_text(LONGEST_TITLE, help_text="Only for the best moments.")
    duration = forms.CharField(
        label="Length", initial="10m", max_length=40, help_text="Such as 90s, 10m or 1h30m."
    )
    name = fields.optional_text(60, label="File name", help_text="Empty for its title, or else today's date.")
    source = forms.ChoiceField(label="Clips", choices=SOURCES)
    area = forms.ModelChoiceField(Area.objects.all(), required=False, empty_label="Every area")
    species = forms.ModelChoiceField(Species.objects.all(), required=False, empty_label="Every species")
    since = fields.DayField(label="Recorded from", required=False)
    until = fields.DayField(label="Recorded to", required=False)
    captions = fields.checkbox("Show names and the logo", initial=True)
    mark_used = fields.checkbox("Leave these whole clips out of later films", initial=True)
    include_used = fields.checkbox("Include whole clips that are in a film already")
    overwrite = fields.checkbox("Overwrite a file of this name")

    def clean_duration(self) -> float:
        try:
            return parse_duration(self.cleaned_data["duration"])
        except ValueError as error:
            raise ValidationError(f"{error}.") from error

    def clean_name(self) -> Path | None:
        if not (name := self.cleaned_data["name"]):
            return None
        if "/" in name or "\\" in name or name.startswith(".") or not name.isprintable():
            raise ValidationError("Give a plain name, with no folder.")
        return settings.COMPILATIONS_DIR / (name if name.lower().endswith(".mp4") else f"{name}.mp4")


@page("compilations/", "Films")
def compilations_page(request: Request) -> Context:
    return {"form": OrderForm()}


@page("compilations/<int:compilation_id>/", "{compilation}", is_viewer)
def compilation_page(request: Request, compilation_id: int) -> Context:
    film = get_object_or_404(listings.compilations_for(request.user), pk=compilation_id)
    return {
        "compilation": film,
        "clip_count": film.shown_clips.count(),
        "side_suffixes": film.side_suffixes,
        "withdrawn": withdrawn_parts().filter(compilation=film).select_related("clip"),
        "exists": has_its_video(film),
        "posting": youtube.posting_section(film.posts.all()) if is_operator(request.user) else None,
        "post_title": sources.FilmSource(film).title[:TITLE_CHARACTERS],
    }


@action("order-compilation")
def order_compilation(request: Request) -> Answer:
    asked = cleaned(OrderForm(request.POST))
    area, species = asked.pop("area"), asked["species"]
    asked["best"] = bool(asked["best"])
    asked["species"] = species.scientific_name or species.name if species else ""
    order = Order(asked.pop("duration"), output=asked.pop("name"), area_id=area and area.pk, **asked)
    return log(request, str(jobs.order_once(order)), "Ordered a film.")


def order_film_of(request: Request, clips: ClipQuerySet) -> Answer:
    ids = tuple(airable().filter(pk__in=clips).values_list("pk", flat=True)[: MOST_CHOSEN + 1])
    if not 0 < len(ids) <= MOST_CHOSEN:
        raise ValidationError(f"Select from 1 to {MOST_CHOSEN} published clips that may be aired.")
    job = jobs.order_once(Order(extras.ROOMY_S + scoring.LONGEST_S * len(ids), clip_ids=ids, best=True))
    return {"message": log(request, str(job), "Ordered a film."), "url": reverse("compilations")}


@action("remake-compilation/<int:film>")
def remake_compilation(request: Request, film: Compilation) -> Answer:
    message = log(request, film, f"It is being made again, as {jobs.order(service.order_to_remake(film))}.")
    return {"message": message, "url": reverse("compilations")}


@action("cancel-compilation/<int:job_id>")
def cancel_compilation(request: Request, job_id: int) -> Answer:
    job = get_object_or_404(Job.objects.compilations(), pk=job_id)
    Job.objects.filter(pk=job_id).delete()
    return "Cleared." if job.failure else log(request, str(job), "Cancelled a film.")


@action("delete-compilation/<int:film>")
def delete_compilation(request: Request, film: Compilation) -> Answer:
    message = log(request, film, "Deleted.")
    if not service.delete(film):
        message = f"Taken off the list. {film} is in a folder of your own, and is yours to delete."
    return {"message": message, "url": reverse("compilations")}
