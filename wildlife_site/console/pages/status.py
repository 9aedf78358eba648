"""The live status page, and pausing a stage or an inbox."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from clips.corrections import areas
from clips.models import Area
from clips.models.stages import Stage
from clips.pipeline import dispatch
from wildlife_site.console.responses import action, cleaned, page
from wildlife_site.web.access import is_operator, only
from wildlife_site.web.action_log import log


class PauseForm(forms.Form):
    stage = forms.TypedChoiceField(choices=Stage.choices, coerce=Stage)
    paused = forms.BooleanField(required=False)


@only(is_operator)
def status(request: HttpRequest) -> HttpResponse:
    return page(request, "status", "Status")


@action
def pause_stage(request: HttpRequest) -> str:
    asked = cleaned(PauseForm(request.POST))
    stage = asked["stage"]
    (dispatch.pause if asked["paused"] else dispatch.resume)(stage)
    return log(request, "Pipeline", f"{'Paused' if asked['paused'] else 'Resumed'} “{stage.label}”.")


@action
def pause_inbox(request: HttpRequest, area_id: int) -> str:
    area = get_object_or_404(Area, pk=area_id)
    areas.pause_inbox(area, paused=(paused := bool(request.POST.get("paused"))))
    return log(request, area, f"{'Paused' if paused else 'Resumed'} the inbox.")
