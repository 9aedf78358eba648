"""Home: who came, what needs an operator, and whether all is well."""

from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.http import HttpResponse
from django.urls import reverse

from clips.models import Area, Clip
from highlights.queries import published_highlights
from species.models import TO_REVIEW, Sighting
from species.sightings import answers
from streaming.models import Destination
from wildlife_site.console import alerts, listings
from wildlife_site.console.pages.library import STATES
from wildlife_site.console.routes import Context, Request, page, render_page
from wildlife_site.web.access import is_operator, is_viewer

MOST_COUNTED = 100
# Few enough to leave “What needs me” in sight.
MOST_VISITORS = 6


class Step(NamedTuple):
    title: str
    url: str
    is_done: bool
    text: str


@page("", "Home", is_viewer)
def home_page(request: Request) -> Context | HttpResponse:
    if is_operator(request.user) and not Clip.objects.exists():
        return render_page(request, "welcome", "Welcome", _first_steps())
    return {}


def visitors_panel(user: Any) -> Context:
    seen = listings.sightings_for(user).filter(kind=Sighting.Kind.SEEN).order_by("-pk")
    latest = listings.of_sightings(seen, MOST_VISITORS)
    return {"sightings": sorted(latest, key=attrgetter("clip.local_time"), reverse=True)}


def highlights_panel(user: Any) -> Context:
    return {"highlights": listings.with_clips(published_highlights()).order_by("-pk")[:4]}


def notices_panel(user: Any) -> Context:
    return {"alerts": [*alerts.notices(), *alerts.of_models()]}


def needs_panel(user: Any) -> Context:
    return notices_panel(user) | {"to_look_at": _to_look_at()}


def _to_look_at() -> list[tuple[str, str]]:
    def in_library(state: str) -> tuple[QuerySet, str]:
        return Clip.objects.filter(STATES[state][1]), reverse("library", query={"state": state})

    unplaced = Area.objects.filter(latitude=None)
    waiting = {
        "Names to confirm": (Sighting.objects.filter(TO_REVIEW), reverse("review")),
        "Clips that may hold an animal": (answers.waiting(), reverse("review")),
        "Held clips": in_library("held"),
        "Clips that failed": in_library("failed"),
        "Doubtful times": in_library("doubtful"),
        "Areas with no latitude and longitude": (unplaced, reverse("admin:clips_area_changelist")),
    }
    return [
        (f"{text}: {count if count <= MOST_COUNTED else f'over {MOST_COUNTED}'}", url)
        for text, (rows, url) in waiting.items()
        if (count := rows.order_by()[: MOST_COUNTED + 1].count())
    ]


def _first_steps() -> Context:
    area = Area.objects.default()
    area_page, has_a_place = reverse("admin:clips_area_change", args=[area.pk]), bool(area.place)
    naming = f"An area is a place with cameras: a garden, a wood, a creek. Yours is called {area}."
    placing = "Rough coordinates and the time zone make species names more exact. No video shows them."
    adding = f"Plug in a card and open SD cards, upload files, or put them in {area.inbox_path}."
    airing = "Connect YouTube, or add a stream key, if you want a channel. Films and highlights need neither."
    steps = [
        Step("Name your area", area_page, has_a_place or area.name != Area.objects.FIRST_NAME, naming),
        Step("Set its place", area_page, has_a_place, placing),
        Step("Add footage", reverse("upload"), False, adding),
        Step("Go on air", reverse("youtube"), Destination.objects.exists(), airing),
    ]
    return {"steps": steps, "next_step": next(step for step in steps if not step.is_done)}
