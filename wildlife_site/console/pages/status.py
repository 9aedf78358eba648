"""How the footage is getting on, and the one control that pauses any part of the work."""

from typing import Any

from django import forms
from django.db.models import F

from clips.models import Clip, StageRun
from clips.publishing import policy
from streaming.models import Airing
from wildlife_site.console import fields, listings
from wildlife_site.console.routes import Answer, Context, Request, action, log, page
from wildlife_site.ops import pauses
from wildlife_site.ops.monitoring import backlog, totals

LISTED = 8


@page("status/", "Status")
def status_page(request: Request) -> Context:
    return {"can_be_paused": pauses.choices()}


def totals_panel(user: Any) -> Context:
    return {"totals": totals.current(published_only=False)}


def panel(user: Any) -> Context:
    rows = listings.with_clips(StageRun.objects.filter(clip__is_standby=False)).order_by("-pk")
    airings = Airing.objects.select_related("clip").annotate(is_published=policy.is_published("clip"))
    return {
        "backlog": backlog.measure(),
        "paused": pauses.in_force(),
        "failures": rows.filter(state=StageRun.State.FAILED, run=F("clip__run"))[:LISTED],
        "held_up": rows.filter(state=StageRun.State.PENDING).exclude(error="")[:LISTED],
        "finished": listings.of_clips(Clip.objects.exclude(status=Clip.Status.PROCESSING), LISTED),
        "airings": airings[:LISTED],
    }


@action("pause", what=forms.ChoiceField(choices=pauses.choices), paused=fields.checkbox())
def pause(request: Request, what: str, paused: bool) -> Answer:
    pauses.change(what, paused=paused)
    return log(request, "Pause", f"{'Paused' if paused else 'Resumed'}: {pauses.choices()[what]}.")
