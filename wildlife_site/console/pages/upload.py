"""Takes videos from the browser, one to a request. No byte is read until the sender and size have passed."""

import os
from pathlib import Path
from typing import Any

from asgiref.sync import sync_to_async
from django import forms
from django.core.exceptions import RequestAborted, ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from clips.errors import BadFootage, Outage, in_words
from clips.models import Area, Arrival, Camera
from clips.models.areas import NAME_LENGTH
from clips.sources import intake
from clips.sources.files import VIDEO_SUFFIXES, camera_name, is_video
from clips.storage import space
from clips.storage.scratch import scratch_folder
from wildlife_site.console.access import is_operator, only
from wildlife_site.console.bodies import UNREAD_BODY
from wildlife_site.console.responses import cleaned, page


class FileForm(forms.Form):
    area = forms.ModelChoiceField(Area.objects.all())
    camera = forms.CharField(required=False, max_length=NAME_LENGTH)
    # Within the folder that was dropped, if there was one.
    path = forms.CharField(max_length=1000)
    modified = forms.FloatField(required=False, min_value=0, max_value=2**32)

    def clean_path(self) -> Path:
        path = Path(self.cleaned_data["path"].lstrip("/"))
        if not is_video(path) or len(path.name) > 255:
            raise ValidationError(
                f"This is not a video: its name must end in one of {' '.join(VIDEO_SUFFIXES)}."
            )
        return path


@only(is_operator)
def upload(request: HttpRequest) -> HttpResponse:
    Area.objects.default()
    return page(
        request,
        "upload",
        "Upload",
        areas=Area.objects.all(),
        camera_names=Camera.objects.values_list("name", flat=True).distinct(),
        rules={"suffixes": VIDEO_SUFFIXES, "maxBytes": intake.MAX_BYTES},
    )


@only(is_operator)
@require_http_methods(["PUT"])
async def upload_file(request: Any) -> HttpResponse:
    try:
        asked = await sync_to_async(cleaned)(FileForm(request.GET))
        size = int(request.headers.get("Content-Length") or -1)
        if size < 0:
            return _refusal("The upload does not say how large it is.", 411)
        intake.check_size(size)
        await sync_to_async(space.require_room)(size)

        with scratch_folder() as scratch:
            with (scratch / "upload").open("wb") as file:
                async for chunk in request.scope[UNREAD_BODY]:
                    await sync_to_async(file.write)(chunk)
            arrival = await sync_to_async(_take)(scratch / "upload", asked)
    except ValidationError as error:
        return _refusal(" ".join(error.messages).removeprefix("Path: "), 400)
    except BadFootage as error:
        return _refusal(str(error), 413)
    except RequestAborted:
        return _refusal("The upload was cut off.", 400)
    except (Outage, OSError) as error:
        return _refusal(in_words(error), 507 if isinstance(error, space.NoRoom) else 503)

    if arrival.clip_id is None:
        return _refusal(arrival.reason, 400)
    url = reverse("clip", args=[arrival.clip_id])
    return JsonResponse(
        {"outcome": arrival.outcome, "message": arrival.reason, "clip": arrival.clip_id, "url": url}
    )


def _take(file: Path, asked: dict[str, Any]) -> Arrival:
    if asked["modified"]:
        os.utime(file, (asked["modified"], asked["modified"]))
    camera = asked["area"].camera(asked["camera"] or camera_name(asked["path"], Path()))
    return intake.take(file, camera, moved_as=str(asked["path"]))


def _refusal(message: str, status: int) -> JsonResponse:
    return JsonResponse({"outcome": Arrival.Outcome.REFUSED, "message": message}, status=status)
