"""A clip's page: the player, the timeline, a burst's photos, and why each stretch was cut."""

import numpy as np
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from clips.corrections.timeline import claims_in, detected_boxes
from clips.editing.lift import Lift
from clips.editing.reasons import Reason, explain, for_photo
from clips.fingerprints import fingerprint
from clips.models import Clip, Output
from clips.models.languages import LANGUAGES
from clips.models.stages import Stage
from clips.publishing import policy
from clips.storage.originals import has_original
from highlights.queries import published_highlights
from species.framing import stored
from species.sightings import never_aired, timeline
from species.taxonomy import lists
from wildlife_site.console import listings
from wildlife_site.console.routes import Context, Request, page, route
from wildlife_site.web.access import is_operator, is_viewer

MOST_CLAIMS = 24
FOR_ANY_DARK_PICTURE = Lift(24, 100, 4.2)
PHOTOS_ON_A_PAGE = 100  # only a time-lapse has more


@page("library/<int:clip_id>/", "Clip {clip.name}", is_viewer)
def clip_page(request: Request, clip_id: int) -> Context:
    clips, operator = listings.clips_for(request.user), is_operator(request.user)
    clip = get_object_or_404(clips.now_holding(clip_id).select_related("area", "camera"))
    sightings = list(clip.sightings.current().select_related("species").defer("trails"))
    shown = (timeline.of_original if operator else timeline.of_published)(clip, sightings)
    outputs = dict(clip.outputs.order_by("kind").values_list("kind", "key"))
    own, *others = clip.area.languages
    tracks = {own: Output.Kind.VTT, **{language: Output.track_kind(language) for language in others}}
    return (_for_operators(clip) if operator else {}) | {
        "clip": listings.of_clips(clip.as_queryset(), 1)[0],
        "timeline": shown,
        "timing": {"duration": shown.duration_s, "kept": shown.kept, "crop": shown.crop},
        "highlights": listings.with_clips(published_highlights()).filter(clip=clip)[:100],
        "tracks": [
            {"srclang": tag, "label": LANGUAGES[tag], "src": reverse("clip_media", args=[clip.pk, kind])}
            for tag, kind in tracks.items()
            if kind in outputs
        ],
        "gallery": _gallery(clip, request.GET.get("page"), operator=operator) if clip.photos else None,
        "same_visit": clips.filter(Q(pk=clip.triggered_by_id or 0) | Q(triggered_by=clip)).first(),
        "lift": _lift(clip, operator=operator),
        "version": fingerprint(outputs)[:16],
    }


@route("admin/library/<int:clip_id>/boxes")
def boxes(request: Request, clip_id: int) -> JsonResponse:
    clip = get_object_or_404(Clip, pk=clip_id, edit_list_json__isnull=False)
    return JsonResponse({"checks": detected_boxes(clip)})


def _lift(clip: Clip, *, operator: bool) -> Context | None:
    """For the browser to apply. An operator can brighten any clip, such as one that was cut for a person."""
    own = stored.lift_at(clip, clip.edit_list.poster_source_s) if clip.edit_list else Lift()
    if own.is_slight and not (operator and clip.duration_s):
        return None
    levels = (FOR_ANY_DARK_PICTURE if own.is_slight else own).curve(np.linspace(0, 255, 65))
    return {"table": " ".join(f"{level / 255:.3f}" for level in levels), "is_on": not own.is_slight}


def _for_operators(clip: Clip) -> Context:
    claims = claims_in(clip) if clip.people_s else {}
    longest = sorted(claims, key=lambda key: -claims[key].trail.span.length)[:MOST_CLAIMS]
    stages = [stage for stage in Stage if not (clip.photos and stage in (Stage.SOUND, Stage.BIRDSONG))]
    runs = {row.stage: row for row in clip.stage_runs.filter(stage__in=stages).defer("tuning")}.values()
    return listings.camera_choices() | {
        "reasons": explain(clip.edit_list, clip.duration_s or 0) if clip.edit_list else [],
        "claims": {key: claim for key, claim in claims.items() if key in longest},
        "clips_with_people": Clip.objects.filter(
            pk__in=clip.edit_list.clips_with_people if clip.edit_list else ()
        ),
        "more_claims": len(claims) - len(longest),
        "decisions": clip.decisions.in_force().select_related("made_by").defer("trails"),
        "picked": clip.hand_picked.all(),
        "stages": stages,
        "stage_runs": runs,
        "chosen_stage": next((row.stage for row in runs if row.state == row.State.FAILED), None),
        "damage": clip.media.damage if clip.media_json else "",
        "has_original": has_original(clip),
        "is_published": policy.publishable().filter(pk=clip.pk).exists(),
        "is_kept_off_air": clip.kept_s and never_aired.kept_off_air().filter(pk=clip.pk).exists(),
        "suggestions": lists.suggestions([clip.area]),
    }


def _gallery(clip: Clip, page_number: str | None, *, operator: bool) -> Context:
    """Operators see every original, and viewers only what is published."""
    times, edit_list = clip.photos, clip.edit_list
    assert times
    count, names = len(times), [photo.name for photo in clip.photo_files.all()]
    shows_reasons = operator and not clip.stage_runs.unfinished().filter(stage=Stage.PLAN).exists()
    shows_originals = operator and not clip.original_deleted_at
    made = set(clip.outputs.filter(revision=clip.revision, withdrawn=False).values_list("kind", flat=True))
    indices = [index for index in range(count) if shows_originals or Output.photo_kind(index) in made]
    shown = Paginator(indices, PHOTOS_ON_A_PAGE).get_page(page_number)

    def photo(index: int) -> Context:
        span, kind = times.span_of(index), Output.photo_kind(index)
        published = f"{reverse('clip_media', args=[clip.pk, kind])}?{clip.revision}-{count}"
        full = f"{reverse('original_photo', args=[clip.pk, index + 1])}?{count}"
        small = reverse("original_picture", args=[clip.pk], query={"at": span.start, "of": count})
        reason = for_photo(edit_list, span) if edit_list and shows_reasons else None
        return {
            "number": index + 1,
            "name": names[index] if names else f"Photo {index + 1}",
            "taken_at": clip.time_at(span.start),
            "url": full if shows_originals else published,
            "small_url": small if shows_originals else published,
            "published_url": published if kind in made else "",
            "at": span.start,
            "reason": reason,
            "can_be_rescued": reason in (Reason.BY_HAND, Reason.NO_ANIMAL, Reason.REPEAT),
        }

    return {
        "photos": list(map(photo, shown)),
        "page": shown,
        "count": count,
        "has_originals": shows_originals,
        "is_examined": bool(edit_list),
    }
