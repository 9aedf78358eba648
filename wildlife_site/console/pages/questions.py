"""Review's questions: is this an animal, and is this a person?"""

from itertools import islice

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from clips.corrections.timeline import claims_in_question
from clips.models import Area, Clip
from clips.storage import originals
from species.sightings import answers
from species.taxonomy import lists
from wildlife_site.console.pages.edits import chosen_claims, user_of
from wildlife_site.console.responses import action, cleaned, page
from wildlife_site.web.access import is_operator, only
from wildlife_site.web.action_log import log

AT_ONCE, CLAIMS_AT_ONCE = 12, 3


class MaybeForm(forms.Form):
    is_animal = forms.BooleanField(required=False)
    name = forms.CharField(required=False, max_length=250)


@only(is_operator)
def review_questions(request: HttpRequest) -> HttpResponse:
    clips = list(answers.waiting().select_related("area", "camera")[: AT_ONCE + 1])
    questions = [
        (clip, clip.edit_list.doubt, dict(islice(claims_in_question(clip).items(), CLAIMS_AT_ONCE)))
        for clip in clips[:AT_ONCE]
        if clip.edit_list
    ]
    suggestions = lists.suggestions(Area.objects.all())
    return page(
        request,
        "review_questions",
        "Review",
        questions=questions,
        has_more=clips[AT_ONCE:],
        suggestions=suggestions,
    )


@action
def answer_maybe(request: HttpRequest, clip_id: int) -> str:
    clip, asked = get_object_or_404(Clip, pk=clip_id), cleaned(MaybeForm(request.POST))
    with originals.looked_up([clip]):
        return log(request, clip, f"{answers.about_an_animal(clip, user_of(request), **asked)}.")


@action
def confirm_people(request: HttpRequest, clip_id: int) -> str:
    clip = get_object_or_404(Clip, pk=clip_id)
    claims = chosen_claims(request, clip)
    with originals.looked_up([clip]):
        answers.confirm_people(clip, claims, user_of(request))
    return log(request, clip, "It stays cut.")
