"""Live cameras' pictures and state, and an AXIS camera's controls. Their passwords stay on the server."""

import time
from contextlib import suppress
from typing import Any

from django import forms
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.templatetags.static import static
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from clips.errors import Outage
from clips.models import Feed
from clips.sources import certificates
from clips.sources.axis import Axis
from clips.sources.certificates import CertificateChanged
from clips.sources.live import cameras
from wildlife_site.console.responses import action, cleaned, page
from wildlife_site.web.access import is_operator, only
from wildlife_site.web.action_log import log

NEW_PICTURE_S = 4


class ControlForm(forms.Form):
    name = forms.CharField()
    value = forms.CharField()


class FocusForm(forms.Form):
    position = forms.FloatField(required=False, min_value=0, max_value=1)


def panel(user: Any) -> dict[str, Any]:
    waiting = Count("motion_frames", filter=Q(motion_frames__has_animal=None))
    return {
        "feeds": Feed.objects.select_related("camera__area").annotate(waiting=waiting).order_by("pk"),
        "moment": int(time.time() / NEW_PICTURE_S),
    }


@only(is_operator)
@require_safe
@never_cache
def live_picture(request: HttpRequest, feed_id: int) -> HttpResponse:
    if jpeg := cameras.latest_picture(feed_id):
        return HttpResponse(jpeg, content_type="image/jpeg")
    return redirect(static("console/no-picture.svg"))


@action
def fetch_live_picture(request: HttpRequest, feed_id: int) -> str:
    cameras.fetch_picture(get_object_or_404(Feed.objects.exclude(address=""), pk=feed_id))
    return "This is what the camera sees now."


@only(is_operator)
def axis(request: HttpRequest, feed_id: int) -> HttpResponse:
    feed = _axis_feed(feed_id)
    try:
        found: dict[str, Any] = {"groups": Axis(feed).controls(), "lens": Axis(feed).lens()}
        with suppress(OSError):  # the camera's tile says why its stream does not answer
            certificates.check_stream(feed)
    except Outage as error:
        found = {"trouble": str(error), "has_new_certificate": isinstance(error, CertificateChanged)}
    return page(request, "axis", f"AXIS controls for {feed}", feed_id=feed_id, **found)


@only(is_operator)
@require_safe
@never_cache
def axis_snapshot(request: HttpRequest, feed_id: int) -> HttpResponse:
    try:
        return HttpResponse(Axis(_axis_feed(feed_id)).snapshot(), content_type="image/jpeg")
    except Outage as error:
        return HttpResponse(str(error), content_type="text/plain; charset=utf-8", status=409)


@action
def trust_certificate(request: HttpRequest, feed_id: int) -> str:
    certificates.forget(feed := _axis_feed(feed_id))
    return log(request, feed.camera, "Its new certificate is trusted.")


@action
def set_axis_control(request: HttpRequest, feed_id: int) -> str:
    feed, asked = _axis_feed(feed_id), cleaned(ControlForm(request.POST))
    control = Axis(feed).set(asked["name"], asked["value"])
    return log(
        request, feed.camera, f"{control.label} is now {control.choices.get(asked['value'], asked['value'])}."
    )


@action
def focus_axis(request: HttpRequest, feed_id: int) -> dict[str, Any]:
    feed, position = _axis_feed(feed_id), cleaned(FocusForm(request.POST))["position"]
    Axis(feed).focus(position)
    lens = Axis(feed).lens() if position is None else None
    message = log(
        request, feed.camera, "Focused it." if position is None else f"Its focus is now {position:g}."
    )
    return {"message": message, "position": lens.position if lens else position}


def _axis_feed(feed_id: int) -> Feed:
    return get_object_or_404(Feed.objects.exclude(axis_address="").select_related("camera__area"), pk=feed_id)
