from datetime import datetime
from typing import Any, Literal

from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, Path, Query, Router
from ninja.errors import HttpError

from clips.models import Clip
from clips.storage import originals
from species.models import Sighting, SightingQuerySet
from species.naming import describing
from species.sightings import pictures, queries, review
from wildlife_site.api import idempotency
from wildlife_site.api.auth import OPERATE, READ, Call, log
from wildlife_site.api.schemas import Command, FootageFilter, Id, Out, Page, Text, answers, file_answers
from wildlife_site.delivery.messages import picture_urls
from wildlife_site.web.ranges import send_stored

router = Router(tags=["Sightings"])
# Not the model's enum, whose name in the schema would be the same as that of events' kinds.
SightingKind = Literal["seen", "heard"]


class SightingOut(Out):
    id: int
    revision: int = Field(description="That of its latest event, or 0 before the first.")
    clip_id: int
    area_id: int
    camera: str
    kind: SightingKind
    name: str = Field(description="In the area's language.")
    english_name: str
    scientific_name: str | None
    started_at: datetime
    duration_s: float
    count: int
    confidence: float
    confirmed: bool = Field(description="The name is an operator's.")
    withdrawn: bool
    snapshot: str | None
    story: list[str]


class SightingFilter(FootageFilter):
    clip: Id | None = None
    kind: SightingKind | None = None
    confirmed: bool | None = None


class Correction(Command):
    verdict: review.Verdict = Field("rename", description="`person` also cuts it from the clip.")
    name: Text = Field("", description="For `rename`: a species or group. Give both names of an unknown one.")


@router.get("/sightings", auth=READ, response=answers(200, Page[SightingOut]))
def list_sightings(request: Call, asked: Query[SightingFilter]) -> Any:
    """Not those that are withdrawn, or whose clip is held or taken down."""
    wanted = {
        "clip": asked.clip,
        "kind": asked.kind,
        "decision__isnull": None if asked.confirmed is None else not asked.confirmed,
        "species__in": asked.matching_species() if asked.species else None,
    }
    given = {name: value for name, value in wanted.items() if value is not None}
    return asked.page(_detailed(queries.reportable().filter(asked.has_clip(request), **given)), _out)


@router.get("/sightings/{int:sighting_id}", auth=READ, response=answers(200, SightingOut, 404))
def get_sighting(request: Call, sighting_id: Path[Id]) -> SightingOut:
    return _out(get_object_or_404(_detailed(_reached(request) & queries.reportable()), pk=sighting_id))


@router.get("/sightings/{int:sighting_id}/similar", auth=READ, response=answers(200, list[SightingOut], 404))
def list_similar(request: Call, sighting_id: Path[Id]) -> list[SightingOut]:
    """The visits that look most like this one, closest first."""
    among = _reached(request) & queries.reportable()
    ids = list(describing.similar(get_object_or_404(among, pk=sighting_id), among))
    return sorted(map(_out, _detailed(among.filter(pk__in=ids))), key=lambda out: ids.index(out.id))


@router.get("/sightings/{int:sighting_id}/pictures/{int:number}.jpg", auth=READ, **file_answers("image/jpeg"))
def get_picture(request: Call, sighting_id: Path[Id], number: Path[Id]) -> HttpResponseBase:
    """Number 0 is the snapshot, and the rest are the story."""
    keys = pictures.keys_for(get_object_or_404(_reached(request), pk=sighting_id).pk)
    if number >= len(keys):
        raise Http404
    return send_stored(request, keys[number], "picture.jpg")


@router.post(
    "/sightings/{int:sighting_id}/corrections", auth=OPERATE, response=answers(200, SightingOut, 404, 409)
)
def correct_sighting(
    request: Call, sighting_id: Path[Id], asked: Correction, key: str | None = idempotency.Key
) -> Any:
    """The sighting changes at once. Its captions and highlights follow."""
    get_object_or_404(_reached(request), pk=sighting_id)
    if bool(asked.name.strip()) != (asked.verdict == "rename"):
        raise HttpError(400, "Give a name with the verdict `rename`, and with no other.")

    def correct() -> SightingOut:
        sighting = get_object_or_404(_reached(request).current(), pk=sighting_id)
        decision = review.give(asked.verdict, sighting, request.auth.made_by, asked.name)
        log(request, sighting.clip, f"{decision}.")
        return _out(_detailed(Sighting.objects.all()).get(pk=sighting_id))

    with originals.looked_up(Clip.objects.filter(sightings=sighting_id)):
        return idempotency.once(request, key, correct)


def _reached(request: Call) -> SightingQuerySet:
    return Sighting.objects.filter(request.auth.reaches("clip__area"))


def _detailed(rows: QuerySet[Sighting]) -> QuerySet[Sighting]:
    rows = rows.select_related("species", "clip__area", "clip__camera")
    rows = rows.defer("trails", "announced_json", "clip__edit_list_json", "clip__media_json")
    return rows.annotate(has_pictures=Exists(queries.with_published_pictures().filter(pk=OuterRef("pk"))))


def _out(sighting: Any) -> SightingOut:
    urls = picture_urls(sighting.pk, len(sighting.picture_keys) if sighting.has_pictures else 0)
    return SightingOut.of(
        sighting,
        area_id=sighting.clip.area_id,
        camera=sighting.clip.camera.name,
        english_name=sighting.species.name,
        scientific_name=sighting.species.scientific_name or None,
        confirmed=sighting.is_confirmed,
        withdrawn=sighting.withdrawn_at is not None,
        snapshot=urls[0] if urls else None,
        story=urls[1:],
    )
