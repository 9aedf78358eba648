from typing import Any, Literal

from asgiref.sync import sync_to_async
from django.db.models import Q
from django.shortcuts import aget_object_or_404
from ninja import Field, Query, Router, Schema, Status
from ninja.errors import HttpError

from clips.models import Arrival
from clips.sources import receiving
from wildlife_site.api import idempotency
from wildlife_site.api.auth import UPLOAD, Call
from wildlife_site.api.schemas import Id, Text, answers, binary_content, url
from wildlife_site.web import uploads

router = Router(tags=["Clips"])
BODY = {"required": True, "content": binary_content("application/octet-stream")}


class Upload(Schema):
    name: Text = Field(description="The file's name, such as IMAG0001.MP4. It may hold the recording time.")
    area: Id | None = Field(None, description="It may be left out if the token reaches only one.")
    camera: Text = ""
    modified: float | None = Field(None, ge=0, le=2**32, description="The file's own time, in Unix seconds.")


class UploadOut(Schema):
    outcome: Literal["taken", "duplicate"]
    clip_id: int | None = Field(
        description="A zip file's first. Null for a duplicate in an area that the token does not reach."
    )
    url: str | None = Field(description="Where to follow it.")
    clip_ids: list[int] = Field([], description="All the clips that it has made or joined.")
    not_taken: list[str] = Field([], description="Each file in a zip file that was not taken, and why.")


@router.post(
    "/uploads",
    auth=UPLOAD,
    response=answers(202, UploadOut, 404, 409, 411, 413, 415, 507),
    openapi_extra={"requestBody": BODY},
)
async def upload_clip(request: Call, asked: Query[Upload], key: str | None = idempotency.Key) -> Any:
    """The body is the video, photo or zip file itself. Once this has answered, the file is safely stored."""
    if request.content_type == "multipart/form-data":
        advice = "Send the file itself as the body, as `curl -X POST -T FILE` does, and not a form."
        raise HttpError(415, advice)
    areas = request.auth.areas
    if asked.area is None and await areas.acount() != 1:
        raise HttpError(400, "Say which area it is for, with `area`.")
    area = await aget_object_or_404(areas if asked.area is None else areas.filter(pk=asked.area))
    path = uploads.checked_path(asked.name)

    async with uploads.received(request) as (file, sha256):

        def take() -> Any:
            # Only now is it known whether a key has come with the same file again.
            if earlier := idempotency.earlier_answer(request, key, sha256):
                return earlier
            arrival = uploads.take(file, path, area, asked.camera, asked.modified)
            return idempotency.remember(request, key, sha256, _out(request, arrival))

        return Status(202, await sync_to_async(take)())


def _out(request: Call, arrival: Arrival) -> UploadOut:
    is_new = any(file.outcome == Arrival.Outcome.TAKEN for file in receiving.files_in(arrival))
    ours = Arrival.objects.filter(Q(pk=arrival.pk) | Q(zip_file=arrival)).values("clip")
    ids = list(request.auth.clips.filter(pk__in=ours).order_by("pk").values_list("pk", flat=True))
    return UploadOut(
        outcome="taken" if is_new else "duplicate",
        clip_id=ids[0] if ids else None,
        url=url("get_clip", ids[0]) if ids else None,
        clip_ids=ids,
        not_taken=uploads.not_taken_from(arrival),
    )
