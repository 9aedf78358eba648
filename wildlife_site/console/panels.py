"""The parts of pages that keep themselves up to date. A page and its websocket render them alike."""

from collections.abc import Callable
from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe

from clips.inference import choice
from clips.models import Camera, Job
from clips.publishing import policy
from streaming.models import Channel, Destination
from streaming.programme import destination_status
from streaming.programme.running_order import is_only_the_preview, running_order
from wildlife_site.console import alerts, listings
from wildlife_site.console.pages import (
    camera_history,
    connections,
    demo,
    home,
    live_cameras,
    sd_cards,
    status,
    storage,
    website,
    youtube,
)
from wildlife_site.console.routes import Context
from wildlife_site.ops.monitoring import health, machine
from wildlife_site.ops.supervisor import model_setup
from wildlife_site.web.access import Test, is_operator, is_viewer

LISTED, COMING = 8, 5


def header(user: Any) -> Context:
    return {"alerts": alerts.current() if is_operator(user) else []}


def all_is_well(user: Any) -> Context:
    found = health.assess()
    return {"health": found, "alerts": alerts.of_troubles(found)}


def channel(user: Any) -> Context:
    row, destinations = Channel.objects.first() or Channel(), list(Destination.objects.filter(enabled=True))
    is_preview = is_only_the_preview(destinations)
    order = running_order(row, COMING, is_preview=is_preview) if row.switched_on else []
    ids = [row.now_playing_id or 0, *(entry.clip_id for entry in order)]
    clips = {clip.pk: clip for clip in listings.of_clips(policy.publishable().filter(pk__in=ids), len(ids))}
    return {
        "channel": row,
        "live_camera": Camera.objects.filter(feed=row.live_feed_id).first() if row.live_feed_id else None,
        "now": clips.get(ids[0]),
        "coming": [(clips[entry.clip_id], entry.kind) for entry in order if entry.clip_id in clips],
        "destinations": destinations,
        "statuses": [destination_status.of(destination, row) for destination in destinations],
    }


def compilations(user: Any) -> Context:
    made = listings.of_compilations(listings.compilations_for(user), LISTED)
    return {"jobs": Job.objects.compilations(), "made": made}


def models(user: Any) -> Context:
    rows = choice.in_use()
    is_fetching = Job.objects.unfinished().filter(kind=Job.Kind.BETTER_MODELS).exists()
    has_stand_ins = any(row.has_a_better for row in rows)
    return {"models": rows, "is_fetching": is_fetching, "has_stand_ins": has_stand_ins}


PANELS: dict[str, tuple[Test, Callable[[Any], Context]]] = {
    "header": (is_viewer, header),
    "gauges": (is_operator, lambda user: {"gauges": machine.gauges()}),
    "health": (is_operator, all_is_well),
    "visitors": (is_viewer, home.visitors_panel),
    "highlights": (is_viewer, home.highlights_panel),
    "notices": (is_operator, home.notices_panel),
    "needs": (is_operator, home.needs_panel),
    "new_cameras": (is_operator, camera_history.new_cameras_panel),
    "backups": (is_operator, storage.backups_panel),
    "restore": (is_operator, storage.restore_panel),
    "channel": (is_viewer, channel),
    "youtube_connection": (is_operator, youtube.connection_panel),
    "youtube_live": (is_operator, youtube.live_panel),
    "posts": (is_operator, youtube.posts_panel),
    "work": (is_operator, status.panel),
    "totals": (is_operator, status.totals_panel),
    "compilations": (is_operator, compilations),
    "models": (is_operator, models),
    "demo": (is_operator, demo.panel),
    "set_up": (is_operator, lambda user: {"reports": dict.fromkeys(model_setup.reports().values())}),
    "subscribers": (is_operator, connections.panel),
    "sd_cards": (is_operator, sd_cards.panel),
    "website_copies": (is_operator, website.copies_panel),
    "family_network": (is_operator, website.network_panel),
    "live_cameras": (is_operator, live_cameras.panel),
    "on_air": (is_operator, live_cameras.on_air_panel),
}


def render(name: str, user: Any) -> SafeString:
    may_see, context = PANELS[name]
    if not may_see(user):
        return mark_safe("")
    return render_to_string(f"console/panels/{name}.html", context(user) | {"operator": is_operator(user)})
