from datetime import datetime
from typing import Annotated, Any, Literal

from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, Path, Query, Router, Schema, Status
from ninja.errors import HttpError
from pydantic import BeforeValidator, Strict, StrictBool, StrictFloat

from clips.durations import LONGEST_S
from clips.models import Job
from species.models import Sighting
from streaming.compilation import jobs
from streaming.compilation.orders import Order
from streaming.compilation.queries import published_compilations
from streaming.models import Compilation, CompiledClip
from wildlife_site.api import idempotency
from wildlife_site.api.auth import ANY, OPERATE, READ, Call, log
from wildlife_site.api.schemas import (
    Command,
    Footage,
    FootageFilter,
    Id,
    Out,
    Page,
    answers,
    file_answers,
    url,
)
from wildlife_site.web.ranges import send_compilation

router = Router(tags=["Compilations"])
FILE_TYPES = ("video/mp4", "video/quicktime", "video/x-m4v")


def _whole(value: object) -> object:
    """In JSON, 1.0 is an integer."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


class CompilationOut(Out):
    id: int
    name: str
    made_at: datetime
    duration_s: float
    chapters: str
    video: str


class CompilationIn(Command, Footage):
    duration_s: StrictFloat = Field(600, ge=1, le=LONGEST_S)
    source: Literal["all", "ready", "archive"] = Field(
        "all", description="`ready` has not aired; `archive` has."
    )
    area: Annotated[Id, Strict(), BeforeValidator(_whole)] | None = None
    captions: StrictBool = True
    include_used: StrictBool = False
    mark_used: StrictBool = True


class JobOut(Schema):
    id: int
    url: str = Field(description="Where to follow it.")
    state: Literal["waiting", "making", "done", "failed"]
    progress: float
    error: str | None = None
    compilation: CompilationOut | None = None


@router.get("/compilations", auth=READ, response=answers(200, Page[CompilationOut]))
def list_compilations(request: Call, asked: Query[FootageFilter]) -> Any:
    """Those whose clips are all still published, and all within the token's areas."""
    parts = CompiledClip.objects.filter(asked.has_clip(request), compilation=OuterRef("pk"), is_bed=False)
    if asked.species:
        shown = Sighting.objects.current().filter(species__in=asked.matching_species())
        parts = parts.filter(Exists(shown.filter(clip=OuterRef("clip"))))
    return asked.page(_reached(request).filter(Exists(parts)), _out)


@router.post("/compilations", auth=OPERATE, response=answers(202, JobOut, 404, 409))
def start_compilation(request: Call, asked: CompilationIn, key: str | None = idempotency.Key) -> Any:
    """A token for some areas must name one, unless it has only one."""
    reached = request.auth.area_ids
    area_id = reached[0] if asked.area is None and len(reached) == 1 else asked.area
    if area_id is not None:
        get_object_or_404(request.auth.areas, pk=area_id)
    elif reached:
        raise HttpError(400, "Say which area it is of, with `area`.")
    since, until = asked.days()
    options = asked.model_dump(exclude={"area", "since", "until"})
    order = Order(area_id=area_id, since=since, until=until, **options)

    def start() -> JobOut:
        job = jobs.order(order)
        log(request, str(job), "Ordered a film.")
        return get_compilation_job(request, job.pk)

    return Status(202, idempotency.once(request, key, start))


@router.get("/compilation-jobs/{int:job_id}", auth=ANY, response=answers(200, JobOut, 404))
def get_compilation_job(request: Call, job_id: Path[Id]) -> JobOut:
    known: dict[str, Any] = {"id": job_id, "url": url("get_compilation_job", job_id)}
    job = Job.objects.compilations().filter(pk=job_id).first()
    if job and (not request.auth.area_ids or job.arguments["area_id"] in request.auth.area_ids):
        state: Any = "failed" if job.failure else "making" if job.attempts else "waiting"
        return JobOut(**known, state=state, progress=job.progress, error=job.failure or None)
    made = get_object_or_404(_reached(request), job_number=job_id)
    return JobOut(**known, state="done", progress=1, compilation=_out(made))


@router.get("/compilations/{int:compilation_id}/video.mp4", auth=READ, **file_answers(*FILE_TYPES))
def get_compilation_video(request: Call, compilation_id: Path[Id]) -> HttpResponseBase:
    return send_compilation(request, get_object_or_404(_reached(request), pk=compilation_id))


def _reached(request: Call) -> QuerySet[Compilation]:
    beyond = CompiledClip.objects.filter(~Exists(request.auth.clips.filter(pk=OuterRef("clip"))))
    return published_compilations().exclude(Exists(beyond.filter(compilation=OuterRef("pk"))))


def _out(film: Compilation) -> CompilationOut:
    return CompilationOut.of(film, name=str(film), video=url("get_compilation_video", film.pk))
