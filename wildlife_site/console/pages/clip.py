"""A clip's page: the player, the timeline, and why each stretch was cut."""

import hashlib
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from clips import planning
from clips.editing import people, spans
from clips.editing.edit_list import EditList
from clips.editing.reasons import Reason, explain
from clips.editing.spans import Span
from clips.findings import Subject
from clips.languages import LANGUAGES
from clips.models import Clip, Output
from clips.stages import Stage
from clips.storage import door
from species import lists, never_aired
from species.models import Sighting
from wildlife_site.console import cards
from wildlife_site.console.access import is_operator, is_viewer, only
from wildlife_site.console.responses import page

MOST_CLAIMS = 24


@dataclass(frozen=True)
class Bar:
    span: Span
    style: str
    label: str


@only(is_viewer)
def clip_page(request: HttpRequest, clip_id: int) -> HttpResponse:
    clip = get_object_or_404(cards.clips_for(request.user).select_related("area", "camera"), pk=clip_id)
    edit_list, operator = clip.edit_list, is_operator(request.user)
    sightings = list(clip.sightings.current().select_related("species").defer("trails"))
    context: dict[str, Any] = {
        "clip": cards.of_clips(Clip.objects.filter(pk=clip.pk))[0],
        "sightings": sightings,
        "highlights": cards.of_highlights(clip.highlights.published(), 100),
        "tracks": _tracks(clip),
        "version": _digest(list(clip.outputs.order_by("kind").values_list("key"))),
    }
    if operator:
        context |= _for_operators(clip)
        lanes = _cuts(edit_list, clip) if edit_list else {}
        timing: dict[str, Any] = {
            "duration": clip.duration_s or 0,
            "kept": edit_list.kept if edit_list else [],
        }
        timing["crop"] = edit_list and edit_list.crop
    else:
        # A viewer's timeline is the published clip's own.
        assert edit_list
        lanes, whole = {}, Span(0, edit_list.timeline.cut_duration_s)
        timing = {"duration": whole.end, "kept": [whole]}
        for one in sightings:
            one.source_start_s, one.source_end_s = map(edit_list.timeline.to_cut, _span(one))

    for one in sightings:
        name = f"♪ {one.name}" if one.kind == Sighting.Kind.HEARD else one.name
        times = spans.clip_to(_span(one), timing["kept"]) if one.kind == Sighting.Kind.SEEN else [_span(one)]
        lanes.setdefault(name, []).extend(Bar(span, one.kind, f"{one.name} {one.kind}") for span in times)
    ticks = [timing["duration"] * quarter / 4 for quarter in range(5)]
    return page(request, "clip", f"Clip {clip.name}", lanes=lanes, timing=timing, ticks=ticks, **context)


@only(is_operator)
def boxes(request: HttpRequest, clip_id: int) -> JsonResponse:
    """For each check, its start and end, and what it found that counts or was set aside."""
    clip = get_object_or_404(Clip, pk=clip_id, edit_list_json__isnull=False)
    facts, tuning = planning.facts_of(clip), planning.tuning_of(clip)
    excuses, checks = facts.excuses, []
    for check, holds in facts.scan.verdicts():
        found = [
            {
                "box": one.box,
                "subject": one.subject,
                "confidence": one.confidence,
                "counts": facts.is_animal(one, check)
                if one.subject == Subject.ANIMAL
                else not excuses.cover(one, check.source_s),
            }
            for one in check.detections
            if one.confidence
            >= (tuning.animal_confidence if one.subject == Subject.ANIMAL else tuning.person_confidence)
        ]
        checks += [[*holds, found]] if found else []
    return JsonResponse({"checks": checks})


def claims_in(clip: Clip) -> dict[str, people.Claim]:
    """By a key that no longer matches if a new run has found anything else there."""
    if not clip.edit_list:
        return {}
    facts = planning.facts_of(clip)
    found = people.claims(facts.scan, planning.tuning_of(clip), facts.excuses)
    return {_digest(claim): claim for claim in found}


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
        "stages": Stage,
        "damage": clip.media.damage if clip.media_json else "",
        "has_original": clip.has_original,
        "is_published": door.publishable().filter(pk=clip.pk).exists(),
        "is_kept_off_air": clip.kept_s and never_aired.kept_off_air().filter(pk=clip.pk).exists(),
        "suggestions": lists.suggestions([clip.area]),
    }


def _cuts(edit_list: EditList, clip: Clip) -> dict[str, list[Bar]]:
    def bars(times: list[Span], style: str, label: str) -> list[Bar]:
        return [Bar(span, style, label) for span in times]

    return {
        "Kept or cut": [
            Bar(span, why.name.lower(), why) for span, why in explain(edit_list, clip.duration_s or 0)
        ],
        "Animals": bars(edit_list.animals, "seen", "An animal is in view"),
        "People": bars(edit_list.people, "near_person", Reason.NEAR_PERSON)
        + bars(edit_list.people_in_view, "person", Reason.PERSON),
        "Shaky": bars(edit_list.shaky, "shaky", Reason.SHAKY),
        "Sound replaced": bars(edit_list.replaced, "replaced", "The sound is replaced"),
    }


def _span(sighting: Sighting) -> Span:
    return Span(sighting.source_start_s, sighting.source_end_s)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
