"""What an operator can decide about a clip or a sighting."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from clips.corrections import decisions, marks
from clips.corrections.timeline import claims_in
from clips.editing import spans
from clips.editing.corrections import Action
from clips.editing.people import Claim
from clips.models import Clip, Decision
from clips.storage import originals
from highlights import by_hand
from highlights.models import HandPicked
from species.sightings import review
from wildlife_site.console import fields
from wildlife_site.console.responses import action, cleaned
from wildlife_site.web.action_log import log

MOST_AT_ONCE = 100


class SpanForm(forms.Form):
    name = forms.CharField(required=False, max_length=250)
    do = forms.ChoiceField(
        label="Action",
        choices=[(word, word) for word in ("cut", "person", "keep", "mute", "name", "highlight")],
    )
    start = forms.FloatField(label="From", min_value=0)
    end = forms.FloatField(label="To", min_value=0)

    def clean(self) -> None:
        if self.cleaned_data.get("do") == "name" and review.names_a_person(self.cleaned_data.get("name", "")):
            self.cleaned_data["do"] = "person"


class NoteForm(forms.Form):
    note = forms.CharField(label="Note", required=False, max_length=2000)


class VerdictForm(forms.Form):
    name = forms.CharField(required=False, max_length=250)
    do = forms.ChoiceField(
        label="Action", choices=[(word, word) for word in ("confirm", "rename", "reject", "person")]
    )
    sighting = fields.IdsField(most=MOST_AT_ONCE)


class UndoForm(forms.Form):
    decision = fields.IdsField(most=MOST_AT_ONCE)


@action
def edit_span(request: HttpRequest, clip_id: int) -> str:
    clip, user = get_object_or_404(Clip, pk=clip_id), user_of(request)
    asked = cleaned(SpanForm(request.POST))
    span, edit_list = decisions.checked_span(clip, asked["start"], asked["end"]), clip.edit_list
    assert edit_list
    with originals.looked_up([clip]), transaction.atomic():
        if asked["do"] == "highlight":
            return log(request, clip, f"{by_hand.pick(clip, span)}.")
        if asked["do"] == "name":
            decision = review.name_span(clip, span, review.taxon_named(asked["name"], clip.area), user)
        else:
            decision = decisions.decide(clip, Action(asked["do"]), span, user)
        message = log(request, clip, f"{decision}.")
    if asked["do"] in ("keep", "name") and (
        near_people := spans.total(spans.clip_to(span, edit_list.people))
    ):
        return f"{message} {near_people:.1f} s of that is too close to a person, and stays cut."
    return message


@action
def overrule_people(request: HttpRequest, clip_id: int) -> str:
    clip = get_object_or_404(Clip, pk=clip_id)
    chosen = chosen_claims(request, clip)
    if not request.POST.get("confirmed"):
        raise ValidationError("Confirm that you have watched them, and that they show no person.")

    with originals.looked_up([clip]):
        for decision in decisions.overrule(clip, chosen, user_of(request)):
            log(request, clip, f"{decision}, and confirmed that it shows no person.")
    return f"Overruled {len(chosen)}. The clip is being cut again."


@action
def judge_sightings(request: HttpRequest) -> dict[str, Any]:
    asked, made = cleaned(VerdictForm(request.POST)), []
    with originals.looked_up(Clip.objects.filter(sightings__in=asked["sighting"])), transaction.atomic():
        for pk in asked["sighting"]:
            # One at a time, as a verdict can change the other sightings of its clip.
            if (sighting := review.judgeable().filter(pk=pk).first()) is None:
                raise ValidationError("That sighting has been withdrawn since this page was made. Reload it.")
            made.append(review.give(asked["do"], sighting, user_of(request), asked["name"]))
            log(request, sighting.clip, f"{made[-1]}.")
    return {
        "message": f"{made[0]}." if len(made) == 1 else f"Done for {len(made)}.",
        "decisions": [decision.pk for decision in made],
    }


@action
def undo_decisions(request: HttpRequest) -> str:
    ids = cleaned(UndoForm(request.POST))["decision"]
    with originals.looked_up(Clip.objects.filter(decisions__in=ids)), transaction.atomic():
        if not (found := list(Decision.objects.filter(pk__in=ids).order_by("-pk"))):
            raise ValidationError("That has been undone already.")
        for decision in found:
            review.undo(decision)
            message = log(request, decision.clip, f"Undone: {decision}.")
    return message


@action
def unpick_highlight(request: HttpRequest, picked_id: int) -> str:
    by_hand.unpick(picked := get_object_or_404(HandPicked, pk=picked_id))
    return log(request, picked.clip, f"Undone: {picked}.")


@action
def write_note(request: HttpRequest, clip_id: int) -> str:
    clip = get_object_or_404(Clip, pk=clip_id)
    marks.write_note(clip.as_queryset(), cleaned(NoteForm(request.POST))["note"])
    return log(request, clip, "Saved the note.")


def chosen_claims(request: HttpRequest, clip: Clip) -> list[Claim]:
    claims, keys = claims_in(clip), set(request.POST.getlist("claim"))
    if not keys:
        raise ValidationError("Tick the pictures that show no person.")
    if not keys <= claims.keys():
        raise ValidationError("The clip has been examined again since this page was made. Look at it afresh.")
    return [claim for key, claim in claims.items() if key in keys]


def user_of(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user
