from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from clips.models import Area, Clip
from highlights.queries import published_highlights
from species.models import Sighting
from streaming.models import Destination
from wildlife_site.console import listings
from wildlife_site.console.responses import page
from wildlife_site.ops.monitoring import totals
from wildlife_site.web.access import is_operator, is_viewer, only


class Step(NamedTuple):
    title: str
    text: str
    url: str
    is_done: bool


@only(is_viewer)
def home(request: HttpRequest) -> HttpResponse:
    user = request.user
    if is_operator(user) and not Clip.objects.exists():
        steps = _first_steps()
        return page(
            request,
            "welcome",
            "Welcome",
            steps=steps,
            next_step=next(one for one in steps if not one.is_done),
        )

    counted = totals.current(published_only=not is_operator(user))
    seen = listings.sightings_for(user).filter(kind=Sighting.Kind.SEEN).order_by("-pk")
    days = [f"{day.day} {day:%b}" for day in counted.days]
    return page(
        request,
        "home",
        "Home",
        totals=counted,
        sightings=listings.of_sightings(seen, 12),
        highlights=listings.of_highlights(published_highlights().order_by("-pk"), 4),
        charts={
            "hour": {"labels": [f"{hour:02d}" for hour in range(24)], **counted.by_hour},
            "day": {"labels": days, **counted.by_day},
        },
    )


@only(is_operator)
def how_to(request: HttpRequest) -> HttpResponse:
    return page(request, "how_to", "How to")


def _first_steps() -> list[Step]:
    area = Area.objects.default()
    area_page = reverse("admin:clips_area_change", args=[area.pk])
    return [
        Step(
            "Name your area",
            f"An area is a place with cameras: a garden, a wood, a creek. Yours is called {area}.",
            area_page,
            area.name != Area.objects.FIRST_NAME or bool(area.place),
        ),
        Step(
            "Set its place",
            "Rough coordinates and the time zone make species names more exact. No video shows them.",
            area_page,
            bool(area.place),
        ),
        Step(
            "Add footage",
            f"Drag in videos or a whole card, or put them in {area.inbox_path}.",
            reverse("upload"),
            False,
        ),
        Step(
            "Go on air",
            "Connect YouTube, or add a stream key, if you want a channel. Films and highlights need neither.",
            reverse("youtube"),
            Destination.objects.exists(),
        ),
    ]
