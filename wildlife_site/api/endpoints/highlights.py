from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef
from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, Path, Query, Router, Schema

from highlights.models import Highlight
from highlights.queries import published_highlights
from wildlife_site.api.auth import READ, Call
from wildlife_site.api.schemas import (
    FootageFilter,
    Id,
    Page,
    Text,
    answers,
    clips_of,
    file_answers,
    page,
    url,
)
from wildlife_site.web.ranges import send_stored

router = Router(tags=["Highlights"])


class HighlightOut(Schema):
    id: int
    clip_id: int
    area_id: int
    name: str
    title: str
    description: str
    reasons: list[str]
    recorded_at: datetime
    files: dict[str, str] = Field(description="Addresses by file name.")


@router.get("/highlights", auth=READ, response=answers(200, Page[HighlightOut]))
def list_highlights(request: Call, asked: Query[FootageFilter]) -> Any:
    rows = published_highlights().filter(Exists(asked.clips(request).filter(pk=OuterRef("clip"))))
    if asked.species:
        rows = rows.filter(name__in=asked.matching_species().values("name"))
    return page(
        rows.select_related("clip__area").defer("clip__edit_list_json", "clip__media_json"), asked, _out
    )


@router.get(
    "/highlights/{int:highlight_id}/files/{name}",
    auth=READ,
    **file_answers("video/mp4", "image/jpeg", "application/json"),
)
def get_highlight_file(request: Call, highlight_id: Path[Id], name: Path[Text]) -> HttpResponseBase:
    highlight = get_object_or_404(published_highlights(), pk=highlight_id, clip__in=clips_of(request))
    if name not in highlight.files:
        raise Http404
    return send_stored(request, highlight.key_of(name), name, highlight.made_from)


def _out(one: Highlight) -> HighlightOut:
    return HighlightOut(
        id=one.pk,
        clip_id=one.clip_id,
        area_id=one.clip.area_id,
        name=one.name,
        title=one.title,
        description=one.description,
        reasons=one.reasons,
        recorded_at=one.clip.local_time,
        files={name: url("get_highlight_file", one.pk, name) for name in one.files},
    )
