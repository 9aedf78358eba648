"""Takes files from the browser, one to a request."""

import uuid

from asgiref.sync import sync_to_async
from django import forms
from django.http import JsonResponse
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from clips.models import Area, Arrival
from clips.sources import intake
from clips.sources.files import LITTER_FILE, LITTER_FOLDERS
from wildlife_site.console import fields, listings
from wildlife_site.console.routes import Context, Request, cleaned, page, route
from wildlife_site.web import uploads

LAST_AREA = "upload_area"  # in the session


class FileForm(forms.Form):
    area = forms.ModelChoiceField(Area.objects.all())
    camera = fields.camera_name()
    # Within the folder that was dropped, if there was one.
    path = forms.CharField(max_length=1000)
    modified = forms.FloatField(required=False, min_value=0, max_value=2**32)
    # The same for all that is sent from one opening of the page.
    batch = forms.UUIDField(required=False)


@page("upload/", "Upload")
def upload_page(request: Request) -> Context:
    litter = {"litterFolders": sorted(LITTER_FOLDERS), "litterFile": LITTER_FILE.pattern}
    return listings.camera_choices() | {
        "chosen_area": request.session.get(LAST_AREA) or Area.objects.default().pk,
        "batch": uuid.uuid4(),
        "rules": {**litter, "maxBytes": intake.MAX_BYTES},
    }


@route("admin/upload/file")
@require_http_methods(["PUT"])
async def upload_file(request: Request) -> JsonResponse:
    try:
        area, camera, name, modified, batch = (await sync_to_async(cleaned)(FileForm(request.GET))).values()
        path, import_id = uploads.checked_path(name), f"upload-{batch.hex}" if batch else ""
        if await request.session.aget(LAST_AREA) != area.pk:
            await request.session.aset(LAST_AREA, area.pk)
        async with uploads.received(request) as (file, _):
            arrival = await sync_to_async(uploads.take)(file, path, area, camera, modified, import_id)
    except forms.ValidationError as error:
        return _refusal(" ".join(error.messages), 400)
    except uploads.Refused as error:
        return _refusal(str(error), error.status)
    left = await sync_to_async(uploads.not_taken_from)(arrival)
    answer = {
        "outcome": arrival.outcome if arrival.is_stored else Arrival.Outcome.TAKEN,
        "message": " ".join([arrival.reason, *(["Not taken:", *left] if left else [])]),
        "clip": arrival.clip_id,
        "url": reverse("clip", args=[arrival.clip_id]) if arrival.clip_id else reverse("library"),
    }
    return JsonResponse(answer)


def _refusal(message: str, status: int) -> JsonResponse:
    return JsonResponse({"outcome": Arrival.Outcome.REFUSED, "message": message}, status=status)
