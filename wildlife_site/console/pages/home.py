from operator import attrgetter
from typing import NamedTuple

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from clips.models import Area, Clip
from highlights.queries import published_highlights
from species.models import TO_REVIEW, Sighting
from species.sightings import answers
from streaming.models import Destination
from wildlife_site.console import listings
from wildlife_site.console.pages.library import STATES
from wildlife_site.console.responses import page
from wildlife_site.ops.monitoring import totals
from wildlife_site.web.access import is_operator, is_viewer, only

CLIPS_TO_LOOK_AT = {"Held clips": "held", "Clips that failed": "failed", "Doubtful times": "doubtful"}
MOST_COUNTED = 100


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
            next_step=next(step for step in steps if not step.is_done),
        )

    counted = totals.current(published_only=not is_operator(user))
    seen = listings.sightings_for(user).filter(kind=Sighting.Kind.SEEN).order_by("-pk")
    days = [f"{day.day} {day:%b}" for day in counted.days]
    return page(
        request,
        "home",
        "Home",
        totals=counted,
        to_look_at=_to_look_at() if is_operator(user) else [],
        sightings=sorted(listings.of_sightings(seen, 12), key=attrgetter("clip.local_time"), reverse=True),
        highlights=listings.of_highlights(published_highlights().order_by("-pk"), 4),
        charts={
            "hour": {"labels": [f"{hour:02d}" for hour in range(24)], **counted.by_hour},
            "day": {"labels": days, **counted.by_day},
        },
    )


def _to_look_at() -> list[tuple[str, str]]:
    waiting: dict[str, tuple[QuerySet, str]] = {
        "Names to confirm": (Sighting.objects.filter(TO_REVIEW), reverse("review")),
        "Clips that may hold an animal": (answers.waiting(), reverse("review_questions")),
    }
    waiting |= {
        text: (Clip.objects.filter(STATES[state][1]), reverse("library", query={"state": state}))
        for text, state in CLIPS_TO_LOOK_AT.items()
    }
    waiting["Areas with no latitude and longitude"] = (
        Area.objects.filter(latitude=None),
        reverse("admin:clips_area_changelist"),
    )
    counts = (
        (text, rows.order_by()[: MOST_COUNTED + 1].count(), url) for text, (rows, url) in waiting.items()
    )
    return [
        (f"{text}: {count if count <= MOST_COUNTED else f'over {MOST_COUNTED}'}", url)
        for text, count, url in counts
        if count
    ]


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
            f"Plug in a card and open SD cards, upload files, or put them in {area.inbox_path}.",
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
