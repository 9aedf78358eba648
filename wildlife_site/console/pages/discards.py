"""What live cameras threw away in the last day. It may show people, so it is for operators alone."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from clips.errors import BadFootage
from clips.models import Camera, Discard
from clips.sources.live import discards
from wildlife_site.console.responses import action, page
from wildlife_site.web.access import is_operator, only
from wildlife_site.web.action_log import log
from wildlife_site.web.ranges import send_stored

ON_A_PAGE = 12


@only(is_operator)
def review_motion(request: HttpRequest) -> HttpResponse:
    cameras = Camera.objects.filter(pk__in=Discard.objects.values("camera")).select_related("area")
    chosen = next(
        (camera for camera in Camera.objects.all() if str(camera.pk) == request.GET.get("camera")), None
    )
    rows = Discard.objects.select_related("camera__area").filter(**{"camera": chosen} if chosen else {})
    shown = Paginator(rows, ON_A_PAGE).get_page(request.GET.get("page"))
    return page(request, "review_motion", "Review", discards=shown, cameras=cameras, chosen=chosen)


@only(is_operator)
@require_safe
@cache_control(private=True, max_age=3600)
def discard_strip(request: HttpRequest, discard_id: int) -> HttpResponse:
    try:
        jpeg = discards.strip(get_object_or_404(Discard, pk=discard_id))
    except (BadFootage, FileNotFoundError):
        raise Http404 from None
    return HttpResponse(jpeg, content_type="image/jpeg")


@only(is_operator)
@require_safe
def discard_video(request: HttpRequest, discard_id: int) -> HttpResponseBase:
    return send_stored(request, get_object_or_404(Discard, pk=discard_id).key, f"motion-{discard_id}.mkv")


@action
def rescue_discard(request: HttpRequest, discard_id: int) -> dict[str, str]:
    if (discard := Discard.objects.filter(pk=discard_id).first()) is None:
        raise BadFootage("It has been rescued already, or has been deleted.")
    clip = discards.rescue(discard)
    return {"message": log(request, clip, "Rescued it."), "url": reverse("clip", args=[clip.pk])}
