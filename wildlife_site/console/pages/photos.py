"""A burst's photos on its clip's page, and rescuing or cutting one."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse

from clips.corrections import decisions
from clips.editing import reasons, spans
from clips.editing.corrections import Action
from clips.editing.reasons import Reason
from clips.models import Clip, Output
from clips.models.stages import Stage
from clips.storage import originals
from wildlife_site.console.responses import action, cleaned
from wildlife_site.web.action_log import log

# Only a time-lapse has more.
PAGE = 100
CAN_BE_RESCUED = (Reason.BY_HAND, Reason.NO_ANIMAL, Reason.REPEAT)


class PhotoForm(forms.Form):
    do = forms.ChoiceField(label="Action", choices=[(word, word) for word in ("keep", "cut", "person")])
    number = forms.IntegerField(min_value=1)
    of = forms.IntegerField()


@dataclass(frozen=True)
class Shown:
    number: int
    name: str
    taken_at: datetime
    url: str
    small_url: str
    published_url: str
    reason: Reason | None

    @property
    def can_be_rescued(self) -> bool:
        return self.reason in CAN_BE_RESCUED


def gallery(clip: Clip, page_number: str | None, *, is_operator: bool) -> dict[str, Any]:
    """Operators see every original, and viewers only what is published."""
    times, edit_list = clip.photos, clip.edit_list
    assert times
    is_current = edit_list and not clip.stage_runs.unfinished().filter(stage=Stage.PLAN).exists()
    made = set(clip.outputs.filter(revision=clip.revision, withdrawn=False).values_list("kind", flat=True))
    shows_originals = is_operator and not clip.original_deleted_at
    indices = [index for index in range(len(times)) if shows_originals or Output.photo_kind(index) in made]
    names, page = (
        [photo.name for photo in clip.photo_files.all()],
        Paginator(indices, PAGE).get_page(page_number),
    )

    def shown(index: int) -> Shown:
        span, kind, version = times.span_of(index), Output.photo_kind(index), f"{clip.revision}-{len(times)}"
        published = f"{reverse('clip_media', args=[clip.pk, kind])}?{version}" if kind in made else ""
        full = f"{reverse('original_photo', args=[clip.pk, index + 1])}?{len(times)}"
        small = reverse("original_picture", args=[clip.pk], query={"at": span.start, "of": len(times)})
        return Shown(
            index + 1,
            names[index] if names else f"Photo {index + 1}",
            clip.time_at(span.start),
            *((full, small) if shows_originals else (published, published)),
            published,
            reasons.for_photo(edit_list, span) if edit_list and is_current and is_operator else None,
        )

    return {
        "photos": list(map(shown, page)),
        "page": page,
        "count": len(times),
        "has_originals": shows_originals,
        "is_examined": bool(edit_list),
    }


@action
def edit_photo(request: HttpRequest, clip_id: int) -> str:
    clip, asked = get_object_or_404(Clip, pk=clip_id), cleaned(PhotoForm(request.POST))
    assert isinstance(request.user, User)
    with originals.looked_up([clip]), transaction.atomic():
        clip.refresh_from_db()
        if not (clip.photos and asked["number"] <= asked["of"] == len(clip.photos)):
            raise ValidationError("More photos have joined this burst since this page was made. Reload it.")
        span = decisions.checked_span(clip, *clip.photos.span_of(asked["number"] - 1))
        message = log(request, clip, f"{decisions.decide(clip, Action(asked['do']), span, request.user)}.")
    if asked["do"] == "keep" and clip.edit_list and spans.clip_to(span, clip.edit_list.people):
        return f"{message} It is too close to a person, and stays cut."
    return message
