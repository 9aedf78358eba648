"""What an operator can decide about a clip, a photo or a sighting."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db import transaction

from clips.corrections import decisions, marks
from clips.corrections.timeline import claims_in
from clips.editing import spans
from clips.editing.boxes import WHOLE_FRAME, Box
from clips.editing.corrections import Action
from clips.editing.people import Claim
from clips.editing.spans import Span
from clips.editing.trails import Point
from clips.models import Clip, Decision
from clips.storage import originals
from highlights import by_hand
from highlights.models import HandPicked
from species.sightings import answers, queue, review
from wildlife_site.console import fields
from wildlife_site.console.box_field import BoxField
from wildlife_site.console.routes import Answer, Request, action, cleaned, log

MOST_AT_ONCE = 100
NAME, IDS = fields.optional_text(250), fields.IdsField(most=MOST_AT_ONCE)
VERDICT = fields.one_of("confirm", "rename", "reject", "person", label="Action")


class AnswerForm(forms.Form):
    item = forms.RegexField(r"\A(s[0-9]{1,15}|c[0-9]{1,15}-\w+)\Z")
    do = VERDICT
    name = NAME


@action(
    "edit-span/<int:clip>",
    name=NAME,
    do=fields.one_of("cut", "person", "keep", "mute", "name", "highlight", label="Action"),
    start=forms.FloatField(label="From", min_value=0),
    end=forms.FloatField(label="To", min_value=0),
)
def edit_span(request: Request, clip: Clip, name: str, do: str, start: float, end: float) -> Answer:
    do = "person" if do == "name" and review.names_a_person(name) else do
    span, edit_list = decisions.checked_span(clip, start, end), clip.edit_list
    assert edit_list
    with originals.looked_up([clip]), transaction.atomic():
        if do == "highlight":
            return log(request, clip, f"{by_hand.pick(clip, span)}.")
        if do == "name":
            decision = review.name_span(clip, span, review.taxon_named(name, clip.area), request.user)
        else:
            decision = decisions.decide(clip, Action(do), span, request.user)
        message = log(request, clip, f"{decision}.")
    if do in ("keep", "name") and (near_people := spans.total(spans.clip_to(span, edit_list.people))):
        return f"{message} {near_people:.1f} s of that is too close to a person, and stays cut."
    return message


@action(
    "edit-photo/<int:clip>",
    name=NAME,
    do=fields.one_of("keep", "cut", "person", label="Action"),
    number=forms.IntegerField(min_value=1),
    of=forms.IntegerField(),
)
def edit_photo(request: Request, clip: Clip, name: str, do: str, number: int, of: int) -> Answer:
    with originals.looked_up([clip]), transaction.atomic():
        clip.refresh_from_db()
        if not (clip.photos and number <= of == len(clip.photos)):
            raise ValidationError("More photos have joined this burst since this page was made. Reload it.")
        span = decisions.checked_span(clip, *clip.photos.span_of(number - 1))
        if do == "keep":
            return _kept(request, answers.point_out(clip, Point(span.start, WHOLE_FRAME), name, request.user))
        return log(request, clip, f"{decisions.decide(clip, Action(do), span, request.user)}.")


@action(
    "point-out/<int:clip>",
    name=NAME,
    at=forms.FloatField(min_value=0),
    box=BoxField(required=False),
    start=forms.FloatField(label="From", min_value=0, required=False),
    end=forms.FloatField(label="To", min_value=0, required=False),
)
def point_out(
    request: Request, clip: Clip, name: str, at: float, box: Box, start: float | None, end: float | None
) -> Answer:
    if at > (clip.duration_s or 0):
        raise ValidationError("That moment is not in this clip.")
    # The last moment of a video has no frame of its own.
    point = Point(max(0, min(at, (clip.duration_s or 0) - decisions.SHORTEST_SPAN_S)), box)
    with originals.looked_up([clip]), transaction.atomic():
        stretch = Span(start or 0, end) if end else None
        return _kept(request, answers.point_out(clip, point, name, request.user, stretch))


def _kept(request: Request, made: list[Decision]) -> Answer:
    answer, last = _logged(request, made), made[-1]
    edit_list, span = last.clip.edit_list, last.correction.span
    if last.action != Action.PERSON and edit_list and spans.clip_to(span, edit_list.people):
        stays = "It is too close to a person, and" if last.clip.photos else "What is too close to a person"
        answer["message"] += f" {stays} stays cut."
    return answer


def _logged(request: Request, made: Sequence[Decision]) -> dict[str, Any]:
    """The answer lists the decisions, so that the page can undo them."""
    messages = [log(request, decision.clip, f"{decision}.") for decision in made]
    return {"message": " ".join(messages), "decisions": [decision.pk for decision in made]}


@action("answer-group")
def answer_group(request: Request) -> Answer:
    """Each picture has an `item`, a `do` and a `name`."""
    columns = {field: request.POST.getlist(field) for field in AnswerForm.base_fields}
    if len({*map(len, columns.values())}) > 1 or not 0 < len(columns["item"]) <= MOST_AT_ONCE:
        raise ValidationError(f"Answer for 1 to {MOST_AT_ONCE} pictures.")
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    given = {row["item"]: queue.Answer(*cleaned(AnswerForm(row)).values()) for row in rows}
    with originals.looked_up(queue.clips_of(given)), transaction.atomic():
        made = queue.settle(given.values(), request.user)
        answer = _logged(request, [decision for own in made.values() for decision in own])
    if len(given) > 1:
        gone = len(given) - len(made)
        answer["message"] = f"Done for {len(made)}." + f" {gone} had changed meanwhile." * bool(gone)
    return answer


@action(
    "answer-person/<int:clip>",
    name=NAME,
    do=fields.one_of("person", "no_person", label="Action"),
    claim=forms.CharField(),
)
def answer_person(request: Request, clip: Clip, name: str, do: str, claim: str) -> Answer:
    with originals.looked_up([clip]), transaction.atomic():
        made = answers.about_a_person(clip, claim, name, request.user, is_person=do == "person")
        return _logged(request, made)


@action("overrule-people/<int:clip>")
def overrule_people(request: Request, clip: Clip) -> Answer:
    chosen = _chosen_claims(request, clip)
    if not request.POST.get("confirmed"):
        raise ValidationError("Confirm that you have looked at them, and that they show no person.")
    with originals.looked_up([clip]):
        for decision in decisions.overrule(clip, chosen, request.user):
            log(request, clip, f"{decision}, and confirmed that it shows no person.")
    return f"Overruled {len(chosen)}. The clip is being cut again."


def _chosen_claims(request: Request, clip: Clip) -> list[Claim]:
    claims, keys = claims_in(clip), set(request.POST.getlist("claim"))
    if not keys:
        raise ValidationError("Tick the pictures that show no person.")
    if not keys <= claims.keys():
        raise ValidationError("The clip has been examined again since this page was made. Look at it afresh.")
    return [claim for key, claim in claims.items() if key in keys]


@action("judge-sightings", name=NAME, do=VERDICT, sighting=IDS)
def judge_sightings(request: Request, name: str, do: Any, sighting: list[int]) -> Answer:
    made = []
    with originals.looked_up(Clip.objects.filter(sightings__in=sighting)), transaction.atomic():
        for pk in sighting:
            # One at a time, as a verdict can change the other sightings of its clip.
            if (row := review.judgeable().filter(pk=pk).first()) is None:
                raise ValidationError("That sighting has been withdrawn since this page was made. Reload it.")
            made.append(review.give(do, row, request.user, name))
            log(request, row.clip, f"{made[-1]}.")
    message = f"{made[0]}." if len(made) == 1 else f"Done for {len(made)}."
    return {"message": message, "decisions": [decision.pk for decision in made]}


@action("undo", decision=fields.IdsField(most=5 * MOST_AT_ONCE))
def undo_decisions(request: Request, decision: list[int]) -> Answer:
    with originals.looked_up(Clip.objects.filter(decisions__in=decision)), transaction.atomic():
        if not (found := list(Decision.objects.filter(pk__in=decision).order_by("-pk"))):
            raise ValidationError("That has been undone already.")
        for row in found:
            review.undo(row)
            message = log(request, row.clip, f"Undone: {row}.")
    return message if len(found) == 1 else "Undone."


@action("unpick-highlight/<int:picked>")
def unpick_highlight(request: Request, picked: HandPicked) -> Answer:
    by_hand.unpick(picked)
    return log(request, picked.clip, f"Undone: {picked}.")


@action("write-note/<int:clip>", note=fields.optional_text(2000))
def write_note(request: Request, clip: Clip, note: str) -> Answer:
    marks.write_note(clip.as_queryset(), note)
    return log(request, clip, "Saved the note.")
