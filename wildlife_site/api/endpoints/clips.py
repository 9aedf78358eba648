from datetime import datetime
from typing import Any, Literal

from django.db.models import Exists, OuterRef, Prefetch, QuerySet
from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, Path, Query, Router, Status

from clips.media.recording_time import TimeSource
from clips.models import Clip, StageRun
from clips.models.footage import ClipQuerySet
from clips.models.stages import Stage
from clips.pipeline import dispatch
from clips.publishing import policy
from clips.storage import originals
from species.search import finding
from species.sightings import queries
from wildlife_site.api import idempotency
from wildlife_site.api.auth import ANY, OPERATE, READ, Call, log
from wildlife_site.api.schemas import Command, FootageFilter, Id, Out, Page, Text, answers, file_answers, url
from wildlife_site.web.ranges import send_stored

router = Router(tags=["Clips"])
FILE_TYPES = ("video/mp4", "image/jpeg", "text/vtt", "text/plain", "application/x-subrip")


class ClipOut(Out):
    id: int
    name: str
    area_id: int
    camera: str
    status: Clip.Status = Field(description="Of its processing alone.")
    stage: Stage | None = Field(description="Where it has got to, while it is processing.")
    reason: str | None = Field(description="Why it was discarded, failed or is held.")
    held: bool
    pulled: bool
    recorded_at: datetime
    time_source: TimeSource
    time_doubtful: bool
    temperature_c: float | None = Field(description="By its camera, if the clip has an animal.")
    photos: int = Field(description="How many it has, if it is a burst or a time-lapse.")
    duration_s: float | None
    kept_s: float
    files: dict[str, str] = Field(description="Addresses by file name. Empty unless it is published.")


class ClipFilter(FootageFilter):
    status: Clip.Status | None = None


class Search(FootageFilter):
    q: str = Field(
        max_length=finding.LONGEST_TEXT,
        pattern=r"^[^\x00]*[^\x00\s][^\x00]*$",
        description="A species, a camera, a file name, or a description such as “deer in snow”.",
    )


class Match(ClipOut):
    match: Literal["words", "description"]


class Matches(Page[Match]):
    pictures: finding.Pictures = Field(description="With `waiting`, ask again in a few seconds for more.")
    notice: str | None = Field(description="What may be missing.")


class Rerun(Command):
    stage: Stage = Field(Stage.INTAKE, description="It runs from this stage on, with today's settings.")


FROM_THE_START = Rerun(stage=Stage.INTAKE)


@router.get("/clips", auth=READ, response=answers(200, Page[ClipOut]))
def list_clips(request: Call, asked: Query[ClipFilter]) -> Any:
    clips = _matching(request, asked)
    return asked.page(_detailed(clips.filter(status=asked.status) if asked.status else clips), _out)


@router.get("/search", auth=READ, response=answers(200, Matches))
def search_clips(request: Call, asked: Query[Search]) -> Any:
    """Published clips: those that match the words, newest first, and then those that look like them."""
    start, clips = asked.cursor or 0, policy.publishable() & _matching(request, asked)
    end = start + asked.limit
    found = finding.find(asked.q, clips, most=end + 1, with_notes=False)
    by_id = _detailed(clips).in_bulk(ids := found.clip_ids[start:end])
    return {
        "items": [Match(**dict(_out(by_id[pk])), match=found.match_of(pk)) for pk in ids if pk in by_id],
        "next": end if len(found.clip_ids) > end else None,
        "pictures": found.pictures,
        "notice": found.notice or None,
    }


@router.get("/clips/{int:clip_id}", auth=ANY, response=answers(200, ClipOut, 404))
def get_clip(request: Call, clip_id: Path[Id]) -> ClipOut:
    """Ask until `status` is no longer `processing`. A photo that has joined a burst gives that burst."""
    return _out(get_object_or_404(_detailed(request.auth.clips.now_holding(clip_id))))


@router.get("/clips/{int:clip_id}/files/{name}", auth=READ, **file_answers(*FILE_TYPES))
def get_clip_file(request: Call, clip_id: Path[Id], name: Path[Text]) -> HttpResponseBase:
    """Only while the clip is published. Originals are not given out."""
    get_object_or_404(request.auth.clips.only("pk"), pk=clip_id)
    if not (key := policy.published_key(clip_id, name)):
        raise Http404
    return send_stored(request, key, name)


@router.post("/clips/{int:clip_id}/retrigger", auth=OPERATE, response=answers(202, ClipOut, 404, 409))
def retrigger_clip(
    request: Call, clip_id: Path[Id], asked: Rerun = FROM_THE_START, key: str | None = idempotency.Key
) -> Any:
    clip = get_object_or_404(request.auth.clips, pk=clip_id)

    def retrigger() -> ClipOut:
        dispatch.retrigger(clip, asked.stage)
        log(request, clip, f"Running again from “{asked.stage.label}”.")
        return get_clip(request, clip_id)

    with originals.looked_up([clip]):
        return Status(202, idempotency.once(request, key, retrigger))


def _matching(request: Call, asked: FootageFilter) -> ClipQuerySet:
    if not asked.species:
        return asked.clips(request)
    sightings = queries.reportable().filter(species__in=asked.matching_species())
    return asked.clips(request).filter(Exists(sightings.filter(clip=OuterRef("pk"))))


def _detailed(clips: QuerySet[Clip]) -> QuerySet[Clip]:
    in_hand = Prefetch("stage_runs", StageRun.objects.unfinished().only("clip", "stage"), "to_do")
    clips = clips.select_related("area", "camera").defer("edit_list_json", "media_json")
    return clips.annotate(is_published=policy.is_published()).prefetch_related("outputs", in_hand)


def _out(clip: Any) -> ClipOut:
    outputs = clip.outputs.all() if clip.is_published else []
    kinds = [output.kind for output in outputs if output.revision == clip.revision]
    return ClipOut.of(
        clip,
        camera=clip.camera.name,
        stage=clip.to_do[0].stage if clip.to_do else None,
        reason=clip.reason or (clip.held_reason if clip.is_held else None),
        held=clip.is_held,
        pulled=clip.pulled_at is not None,
        recorded_at=clip.local_time,
        photos=len(clip.photos or ()),
        files={kind: url("get_clip_file", clip.pk, kind) for kind in kinds},
    )
