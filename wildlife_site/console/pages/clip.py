"""A clip's page: the player, the timeline, and why each stretch was cut."""

import hashlib
from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from clips.corrections.timeline import claims_in, detected_boxes
from clips.editing.reasons import explain
from clips.models import Area, Camera, Clip, Output
from clips.models.languages import LANGUAGES
from clips.publishing import policy
from clips.storage.originals import has_original
from highlights.queries import published_highlights
from species.sightings import never_aired, timeline
from species.taxonomy import lists
from wildlife_site.console import listings
from wildlife_site.console.pages import photos
from wildlife_site.console.responses import page
from wildlife_site.web.access import is_operator, is_viewer, only

MOST_CLAIMS = 24


@only(is_viewer)
def clip_page(request: HttpRequest, clip_id: int) -> HttpResponse:
    clip = get_object_or_404(
        listings.clips_for(request.user).now_holding(clip_id).select_related("area", "camera")
    )
    sightings = list(clip.sightings.current().select_related("species").defer("trails"))
    operator = is_operator(request.user)
    shown = (timeline.of_original if operator else timeline.of_published)(clip, sightings)
    output_keys = list(clip.outputs.order_by("kind").values_list("key"))
    return page(
        request,
        "clip",
        f"Clip {clip.name}",
        clip=listings.of_clips(clip.as_queryset())[0],
        timeline=shown,
        timing={"duration": shown.duration_s, "kept": shown.kept, "crop": shown.crop},
        highlights=listings.of_highlights(published_highlights().filter(clip=clip), 100),
        tracks=_tracks(clip),
        gallery=photos.gallery(clip, request.GET.get("page"), is_operator=operator) if clip.photos else None,
        same_visit=listings.clips_for(request.user)
        .filter(Q(pk=clip.triggered_by_id or 0) | Q(triggered_by=clip))
        .first(),
        version=hashlib.sha256(ascii(output_keys).encode()).hexdigest()[:16],
        **(_for_operators(clip) if operator else {}),
    )


@only(is_operator)
def boxes(request: HttpRequest, clip_id: int) -> JsonResponse:
    return JsonResponse(
        {"checks": detected_boxes(get_object_or_404(Clip, pk=clip_id, edit_list_json__isnull=False))}
    )


def _tracks(clip: Clip) -> list[dict[str, str]]:
    own, *others = clip.area.languages
    kinds = {own: Output.Kind.VTT, **{language: Output.track_kind(language) for language in others}}
    made = set(clip.outputs.values_list("kind", flat=True))
    return [
        {
            "srclang": language,
            "label": LANGUAGES[language],
            "src": reverse("clip_media", args=[clip.pk, kind]),
        }
        for language, kind in kinds.items()
        if kind in made
    ]


def _for_operators(clip: Clip) -> dict[str, Any]:
    claims = claims_in(clip) if clip.people_s else {}
    longest = sorted(claims, key=lambda key: -claims[key].trail.span.length)[:MOST_CLAIMS]
    return {
        "reasons": explain(clip.edit_list, clip.duration_s or 0) if clip.edit_list else [],
        "claims": {key: claim for key, claim in claims.items() if key in longest},
        "more_claims": len(claims) - len(longest),
        "decisions": clip.decisions.in_force().select_related("made_by").defer("trails"),
        "picked": clip.hand_picked.all(),
        "stage_runs": {row.stage: row for row in clip.stage_runs.defer("tuning")}.values(),
        "damage": clip.media.damage if clip.media_json else "",
        "has_original": has_original(clip),
        "is_published": policy.publishable().filter(pk=clip.pk).exists(),
        "is_kept_off_air": clip.kept_s and never_aired.kept_off_air().filter(pk=clip.pk).exists(),
        "camera_names": Camera.objects.values_list("name", flat=True).distinct(),
        "areas": Area.objects.all(),
        "suggestions": lists.suggestions([clip.area]),
    }
