import mimetypes
import re
from collections.abc import AsyncIterator
from typing import Any

from asgiref.sync import sync_to_async
from django.conf import settings
from django.contrib import messages
from django.contrib.admin.views.decorators import staff_member_required
from django.contrib.auth.decorators import permission_required
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST, require_safe
from kombu.exceptions import OperationalError as BrokerError

from clips.models import Area, ChosenModel, Clip, Output
from clips.stages import Priority
from clips.storage import door, store
from highlights.models import Highlight
from streaming import controls
from streaming.models import Compilation, Destination
from wildlife_site import celery_app

CHUNK_BYTES = 256 * 1024
BYTE_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})")


def home_context(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    if not request.user.has_perm("clips.operate"):
        return context
    counts = dict(Clip.objects.order_by().values_list("status").annotate(Count("pk")))
    models = list(ChosenModel.objects.all())
    return context | {
        "statuses": [(value, label, counts.get(value, 0)) for value, label in Clip.Status.choices],
        "areas": Area.objects.all(),
        "troubled": Destination.objects.filter(enabled=True).exclude(detail="").exclude(state="connecting"),
        "flagged_count": Compilation.objects.flagged().count(),
        "chosen_models": models,
        "has_stand_ins": any(row.spec.stand_in for row in models),
    }


@require_POST
@permission_required("clips.operate", raise_exception=True)
def fetch_models(request: HttpRequest) -> HttpResponse:
    try:
        celery_app.send_task("clips.tasks.fetch_better_models", queue="gpu", priority=Priority.URGENT)
    except BrokerError:
        messages.error(request, "Redis is not answering. Try again in a moment.")
    else:
        messages.info(request, "Trying to download the better models. Reload this page in a few minutes.")
    return redirect("admin:index")


@require_safe
@staff_member_required
@permission_required("clips.view_clip", raise_exception=True)
def clip_media(request: HttpRequest, clip_id: int, kind: str) -> HttpResponseBase:
    key = door.key_for(clip_id, kind)
    if key is None and request.user.has_perm("clips.operate"):  # who must see a clip to release it
        key = Output.objects.filter(clip=clip_id, kind=kind).values_list("key", flat=True).first()
    if key is None:
        raise Http404
    return _ranged(request, key)


@require_safe
@staff_member_required
@permission_required("clips.view_clip", raise_exception=True)
def highlight_media(request: HttpRequest, highlight_id: int, name: str) -> HttpResponseBase:
    highlight = get_object_or_404(Highlight.objects.published(), pk=highlight_id)
    if (key := f"{highlight.folder}/{name}") not in highlight.keys:
        raise Http404
    return _ranged(request, key)


@require_safe
@staff_member_required
@permission_required("clips.view_clip", raise_exception=True)
def preview_file(request: HttpRequest, name: str) -> HttpResponse:
    """Whole, as a segment is only two seconds long."""
    try:
        content = (settings.PREVIEW_DIR / name).read_bytes()
    except OSError:
        raise Http404 from None
    kind = "application/vnd.apple.mpegurl" if name.endswith(".m3u8") else "video/mp4"
    return HttpResponse(content, content_type=kind, headers={"Cache-Control": "no-store"})


@require_POST
@permission_required("clips.operate", raise_exception=True)
def control_channel(request: HttpRequest) -> HttpResponse:
    match request.POST.get("command"):
        case "skip":
            shown = request.POST.get("clip", "")
            controls.skip(int(shown) if shown.isdecimal() else None)
        case "start" | "stop" as command:
            controls.switch(on=command == "start")
    return redirect("admin:streaming_channel_changelist")


@require_safe
@staff_member_required
@permission_required("clips.operate", raise_exception=True)
def original(request: HttpRequest, clip_id: int) -> HttpResponseBase:
    clip = get_object_or_404(Clip, pk=clip_id)
    response = _ranged(request, clip.original_key)
    response["Content-Disposition"] = content_disposition_header(True, " ".join(clip.name.split())) or ""
    return response


def _ranged(request: HttpRequest, key: str) -> HttpResponseBase:
    """Django's FileResponse cannot seek, and under ASGI it is read whole into memory."""
    try:
        size = store.size(key)
    except FileNotFoundError:
        raise Http404 from None
    start, stop = 0, size
    asked = BYTE_RANGE.fullmatch(request.headers.get("Range", ""))
    headers = {"Accept-Ranges": "bytes", "Cache-Control": "private, no-cache"}
    if asked and any(asked.groups()):
        first, last = asked.groups()
        start = int(first) if first else max(0, size - int(last))
        stop = min(size, int(last) + 1) if first and last else size
        if start >= stop:
            return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"

    async def chunks() -> AsyncIterator[bytes]:
        for at in range(start, stop, CHUNK_BYTES):
            yield await sync_to_async(store.read, thread_sensitive=False)(
                key, at, min(CHUNK_BYTES, stop - at)
            )

    return StreamingHttpResponse(
        chunks(),
        status=206 if "Content-Range" in headers else 200,
        content_type=mimetypes.guess_type(key)[0] or "text/plain; charset=utf-8",
        headers=headers | {"Content-Length": str(stop - start)},
    )
