"""Takes files from the browser, one to a request."""

import uuid
from typing import Any

from asgiref.sync import sync_to_async
from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from clips.models import Area, Arrival, Camera
from clips.models.areas import NAME_LENGTH
from clips.sources import intake
from clips.sources.files import LITTER_FILE, LITTER_FOLDERS
from wildlife_site.console.responses import cleaned, page
from wildlife_site.web import uploads
from wildlife_site.web.access import is_operator, only

LAST_AREA = "upload_area"  # in the session


class FileForm(forms.Form):
    area = forms.ModelChoiceField(Area.objects.all())
    camera = forms.CharField(required=False, max_length=NAME_LENGTH)
    # Within the folder that was dropped, if there was one.
    path = forms.CharField(max_length=1000)
    modified = forms.FloatField(required=False, min_value=0, max_value=2**32)
    # The same for all that is sent from one opening of the page.
    batch = forms.UUIDField(required=False)


@only(is_operator)
def upload(request: HttpRequest) -> HttpResponse:
    return page(
        request,
        "upload",
        "Upload",
        chosen_area=request.session.get(LAST_AREA) or Area.objects.default().pk,
        areas=Area.objects.all(),
        camera_names=Camera.objects.values_list("name", flat=True).distinct(),
        batch=uuid.uuid4(),
        rules={
            "litterFolders": sorted(LITTER_FOLDERS),
            "litterFile": LITTER_FILE.pattern,
            "maxBytes": intake.MAX_BYTES,
        },
    )


@only(is_operator)
@require_http_methods(["PUT"])
async def upload_file(request: Any) -> HttpResponse:
    try:
        asked = await sync_to_async(cleaned)(FileForm(request.GET))
        path = uploads.checked_path(asked["path"])
        if await request.session.aget(LAST_AREA) != asked["area"].pk:
            await request.session.aset(LAST_AREA, asked["area"].pk)
        async with uploads.received(request) as (file, _):
            arrival = await sync_to_async(uploads.take)(
                file,
                path,
                asked["area"],
                asked["camera"],
                asked["modified"],
                f"upload-{asked['batch'].hex}" if asked["batch"] else "",
            )
    except ValidationError as error:
        return _refusal(" ".join(error.messages), 400)
    except uploads.Refused as error:
        return _refusal(str(error), error.status)
    return JsonResponse(await sync_to_async(_answer)(arrival))


def _answer(arrival: Arrival) -> dict[str, Any]:
    left = uploads.not_taken_from(arrival)
    return {
        "outcome": arrival.outcome if arrival.is_stored else Arrival.Outcome.TAKEN,
        "message": " ".join([arrival.reason, *(["Not taken:", *left] if left else [])]),
        "clip": arrival.clip_id,
        "url": reverse("clip", args=[arrival.clip_id]) if arrival.clip_id else reverse("library"),
    }


def _refusal(message: str, status: int) -> JsonResponse:
    return JsonResponse({"outcome": Arrival.Outcome.REFUSED, "message": message}, status=status)
