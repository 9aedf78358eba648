"""What an operator can decide about a clip, a photo or a sighting."""

from django import forms
from django.core.exceptions import ValidationError
from django.db import transaction

from clips.corrections import decisions, marks
from clips.corrections.timeline import claims_in
from clips.editing import spans
from clips.editing.corrections import Action
from clips.editing.people import Claim
from clips.models import Clip, Decision
from clips.storage import originals
from highlights import by_hand
from highlights.models import HandPicked
from species.sightings import answers, review
from wildlife_site.console import fields
from wildlife_site.console.routes import Answer, Request, action, cleaned
from wildlife_site.web.action_log import log

MOST_AT_ONCE = 100


class NamingForm(forms.Form):
    name = fields.optional_text(250)


class SpanForm(NamingForm):
    do = fields.one_of("cut", "person", "keep", "mute", "name", "highlight", label="Action")
    start = forms.FloatField(label="From", min_value=0)
    end = forms.FloatField(label="To", min_value=0)


class VerdictForm(NamingForm):
    do = fields.one_of("confirm", "rename", "reject", "person", label="Action")
    sighting = fields.IdsField(most=MOST_AT_ONCE)


class MaybeForm(NamingForm):
    is_animal = fields.checkbox()


class PhotoForm(forms.Form):
    do = fields.one_of("keep", "cut", "person", label="Action")
    number = forms.IntegerField(min_value=1)
    of = forms.IntegerField()


class NoteForm(forms.Form):
    note = fields.optional_text(2000)


class UndoForm(forms.Form):
    decision = fields.IdsField(most=MOST_AT_ONCE)


@action("edit-span/<int:clip>")
def edit_span(request: Request, clip: Clip) -> Answer:
    asked, user = cleaned(SpanForm(request.POST)), request.user
    do = "person" if asked["do"] == "name" and review.names_a_person(asked["name"]) else asked["do"]
    span, edit_list = decisions.checked_span(clip, asked["start"], asked["end"]), clip.edit_list
    assert edit_list
    with originals.looked_up([clip]), transaction.atomic():
        if do == "highlight":
            return log(request, clip, f"{by_hand.pick(clip, span)}.")
        if do == "name":
            decision = review.name_span(clip, span, review.taxon_named(asked["name"], clip.area), user)
        else:
            decision = decisions.decide(clip, Action(do), span, user)
        message = log(request, clip, f"{decision}.")
    if do in ("keep", "name") and (near_people := spans.total(spans.clip_to(span, edit_list.people))):
        return f"{message} {near_people:.1f} s of that is too close to a person, and stays cut."
    return message


@action("edit-photo/<int:clip>")
def edit_photo(request: Request, clip: Clip) -> Answer:
    asked = cleaned(PhotoForm(request.POST))
    with originals.looked_up([clip]), transaction.atomic():
        clip.refresh_from_db()
        if not (clip.photos and asked["number"] <= asked["of"] == len(clip.photos)):
            raise ValidationError("More photos have joined this burst since this page was made. Reload it.")
        span = decisions.checked_span(clip, *clip.photos.span_of(asked["number"] - 1))
        message = log(request, clip, f"{decisions.decide(clip, Action(asked['do']), span, request.user)}.")
    if asked["do"] == "keep" and clip.edit_list and spans.clip_to(span, clip.edit_list.people):
        return f"{message} It is too close to a person, and stays cut."
    return message


@action("answer-maybe/<int:clip>")
def answer_maybe(request: Request, clip: Clip) -> Answer:
    asked = cleaned(MaybeForm(request.POST))
    with originals.looked_up([clip]):
        return log(request, clip, f"{answers.about_an_animal(clip, request.user, **asked)}.")


@action("overrule-people/<int:clip>")
def overrule_people(request: Request, clip: Clip) -> Answer:
    chosen = _chosen_claims(request, clip)
    if not request.POST.get("confirmed"):
        raise ValidationError("Confirm that you have watched them, and that they show no person.")
    with originals.looked_up([clip]):
        for decision in decisions.overrule(clip, chosen, request.user):
            log(request, clip, f"{decision}, and confirmed that it shows no person.")
    return f"Overruled {len(chosen)}. The clip is being cut again."


@action("confirm-people/<int:clip>")
def confirm_people(request: Request, clip: Clip) -> Answer:
    chosen = _chosen_claims(request, clip)
    with originals.looked_up([clip]):
        answers.confirm_people(clip, chosen, request.user)
    return log(request, clip, "It stays cut.")


def _chosen_claims(request: Request, clip: Clip) -> list[Claim]:
    claims, keys = claims_in(clip), set(request.POST.getlist("claim"))
    if not keys:
        raise ValidationError("Tick the pictures that show no person.")
    if not keys <= claims.keys():
        raise ValidationError("The clip has been examined again since this page was made. Look at it afresh.")
    return [claim for key, claim in claims.items() if key in keys]


@action("judge-sightings")
def judge_sightings(request: Request) -> Answer:
    asked, made = cleaned(VerdictForm(request.POST)), []
    with originals.looked_up(Clip.objects.filter(sightings__in=asked["sighting"])), transaction.atomic():
        for pk in asked["sighting"]:
            # One at a time, as a verdict can change the other sightings of its clip.
            if (sighting := review.judgeable().filter(pk=pk).first()) is None:
                raise ValidationError("That sighting has been withdrawn since this page was made. Reload it.")
            made.append(review.give(asked["do"], sighting, request.user, asked["name"]))
            log(request, sighting.clip, f"{made[-1]}.")
    message = f"{made[0]}." if len(made) == 1 else f"Done for {len(made)}."
    return {"message": message, "decisions": [decision.pk for decision in made]}


@action("undo")
def undo_decisions(request: Request) -> Answer:
    ids = cleaned(UndoForm(request.POST))["decision"]
    with originals.looked_up(Clip.objects.filter(decisions__in=ids)), transaction.atomic():
        if not (found := list(Decision.objects.filter(pk__in=ids).order_by("-pk"))):
            raise ValidationError("That has been undone already.")
        for decision in found:
            review.undo(decision)
            message = log(request, decision.clip, f"Undone: {decision}.")
    return message


@action("unpick-highlight/<int:picked>")
def unpick_highlight(request: Request, picked: HandPicked) -> Answer:
    by_hand.unpick(picked)
    return log(request, picked.clip, f"Undone: {picked}.")


@action("write-note/<int:clip>")
def write_note(request: Request, clip: Clip) -> Answer:
    marks.write_note(clip.as_queryset(), cleaned(NoteForm(request.POST))["note"])
    return log(request, clip, "Saved the note.")
