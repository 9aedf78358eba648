"""Video, pictures and captions. Viewers get only what is published."""

from collections.abc import Callable
from pathlib import Path

from django import forms
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.templatetags.static import static
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from clips.corrections import previews
from clips.editing.trails import Point
from clips.errors import BadFootage, Outage
from clips.json_values import from_json
from clips.models import Clip, Mask, Output
from clips.publishing import policy
from clips.storage import originals
from highlights.queries import published_highlights
from species.models import Sighting
from streaming.compilation.queries import published_compilations
from streaming.models import SideFile
from streaming.playout import preview
from wildlife_site.console import listings
from wildlife_site.console.responses import action
from wildlife_site.web.access import is_operator, is_viewer, only
from wildlife_site.web.ranges import send_compilation, send_stored


@only(is_viewer)
@require_safe
def clip_media(request: HttpRequest, clip_id: int, kind: str) -> HttpResponseBase:
    clip = get_object_or_404(Clip.objects.only("name"), pk=clip_id)
    key, label = policy.published_key(clip_id, kind), "published"
    if key is None and is_operator(request.user):
        key, label = (
            get_object_or_404(policy.outputs_for_operators(), clip=clip_id, kind=kind).key,
            "withheld",
        )
    if key is None:
        raise Http404
    return send_stored(
        request,
        key,
        f"{Path(clip.name).stem}-{label}{kind.removeprefix('clip').removeprefix('thumb').removeprefix('photo')}",
    )


@only(is_viewer)
@require_safe
def sighting_picture(request: HttpRequest, sighting_id: int) -> HttpResponseBase:
    sighting = get_object_or_404(
        listings.sightings_for(request.user), pk=sighting_id, kind=Sighting.Kind.SEEN
    )
    clip, (source_s, box, _) = sighting.clip, from_json(Point, sighting.best_point_json)
    if video_key := policy.published_key(clip.pk, Output.Kind.VIDEO):
        return _picture(request, lambda: previews.published_close_up(clip, video_key, source_s, box))
    if not is_operator(request.user):
        raise Http404
    return _picture(request, lambda: previews.original_close_up(clip, source_s, box))


@only(is_viewer)
@require_safe
def highlight_media(request: HttpRequest, highlight_id: int, name: str) -> HttpResponseBase:
    highlight = get_object_or_404(published_highlights(), pk=highlight_id)
    if (key := f"{highlight.folder}/{name}") not in highlight.keys:
        raise Http404
    return send_stored(request, key, f"{Path(highlight.folder).name}-{name}", highlight.made_from)


@only(is_viewer)
@require_safe
def compilation_media(request: HttpRequest, compilation_id: int) -> HttpResponseBase:
    return send_compilation(request, get_object_or_404(published_compilations(), pk=compilation_id))


@only(is_viewer)
@require_safe
def compilation_side_file(request: HttpRequest, compilation_id: int, suffix: str) -> HttpResponse:
    film = get_object_or_404(published_compilations(), pk=compilation_id)
    file = get_object_or_404(film.side_files, suffix=f".{suffix}")
    headers = {
        "Cache-Control": "private, no-cache",
        "Content-Disposition": content_disposition_header("download" in request.GET, str(file)) or "",
        "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'",
    }
    is_page = file.suffix == SideFile.Suffix.PAGE
    return HttpResponse(
        file.content, "text/html; charset=utf-8" if is_page else "image/jpeg", headers=headers
    )


@only(is_viewer)
@require_safe
def preview_file(request: HttpRequest, name: str) -> HttpResponse:
    """Whole, as a segment is only two seconds long. While the stream starts afresh there is no content."""
    if name.endswith(".m3u8"):
        preview.note_watched()
    if (content := preview.read(name)) is None:
        return HttpResponse(status=204)
    kind = "application/vnd.apple.mpegurl" if name.endswith(".m3u8") else "video/mp4"
    return HttpResponse(content, content_type=kind, headers={"Cache-Control": "no-store"})


@only(is_operator)
@require_safe
def original(request: HttpRequest, clip_id: int) -> HttpResponseBase:
    clip = get_object_or_404(Clip, pk=clip_id)
    return send_stored(request, originals.of(clip)[0].key, clip.name)


@only(is_operator)
@require_safe
def original_photo(request: HttpRequest, clip_id: int, number: int) -> HttpResponseBase:
    """They are numbered from 1. With `?download`, a burst's is the file as it arrived."""
    clip = _readable(clip_id)
    if not 1 <= number <= len(clip.photos or ()):
        raise Http404
    if clip.is_burst and "download" in request.GET:
        photo = clip.photo_files.all()[number - 1]
        return send_stored(request, photo.key, photo.name)
    return _picture(request, lambda: previews.original_photo(clip, number - 1))


@only(is_operator)
@require_safe
def original_to_play(request: HttpRequest, clip_id: int) -> HttpResponseBase:
    return send_stored(request, previews.viewing_key(_readable(clip_id)), "original.mp4")


@action
def prepare_original(request: HttpRequest, clip_id: int) -> dict[str, object]:
    """The player asks until it is ready."""
    return {"message": "", "ready": previews.ask_for_viewing_copy(_readable(clip_id))}


@only(is_operator)
@require_safe
def original_picture(request: HttpRequest, clip_id: int) -> HttpResponseBase:
    """At `?at=` seconds, or in the middle."""
    clip = _readable(clip_id)
    try:
        at_s = forms.FloatField(min_value=0, max_value=clip.duration_s).clean(
            request.GET.get("at", clip.media.duration_s / 2)
        )
    except forms.ValidationError:
        raise Http404 from None
    return _picture(request, lambda: previews.original_picture(clip, at_s))


@only(is_operator)
@require_safe
def original_strip(request: HttpRequest, clip_id: int) -> HttpResponseBase:
    clip = _readable(clip_id)
    return _picture(request, lambda: previews.original_strip(clip))


@only(is_operator)
@require_safe
def fixed_object_picture(request: HttpRequest, mask_id: int) -> HttpResponse:
    mask = get_object_or_404(
        Mask, pk=mask_id, kind__in=[Mask.Kind.FIXED_OBJECT, Mask.Kind.STUMP, Mask.Kind.SUGGESTED]
    )
    return HttpResponse(
        mask.picture, content_type="image/jpeg", headers={"Cache-Control": "private, no-cache"}
    )


def _readable(clip_id: int) -> Clip:
    return get_object_or_404(Clip, pk=clip_id, duration_s__isnull=False)


def _picture(request: HttpRequest, make: Callable[[], str]) -> HttpResponseBase:
    try:
        return send_stored(request, make(), "picture.jpg")
    except (BadFootage, Outage, OSError):
        return redirect(static("console/no-picture.svg"))
