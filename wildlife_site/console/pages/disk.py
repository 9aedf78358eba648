"""Space left, the floor, and retention rules. No rule is saved before it has been previewed."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from clips.errors import Outage
from clips.models import DiskSettings
from clips.storage import space
from wildlife_site.console.responses import action, cleaned, page
from wildlife_site.ops.disk import retention
from wildlife_site.ops.models import RetentionRule
from wildlife_site.web.access import is_operator, only
from wildlife_site.web.action_log import log

Kind = RetentionRule.Kind
CONSEQUENCES = {
    Kind.DISCARDED: "Videos and photos in which no animal was seen. If the detector missed one, it goes too.",
    Kind.ORIGINALS: "The published clip stays, but can never be cut again. It can still be pulled.",
    Kind.ARCHIVE: "Published clips, along with their originals. Their sightings stay on record.",
}


class RuleForm(forms.ModelForm):
    class Meta:
        model = RetentionRule
        fields = ["kind", "days", "gigabytes"]

    def validate_unique(self) -> None:
        """It takes the place of the rule of its kind."""


class FloorForm(forms.ModelForm):
    class Meta:
        model = DiskSettings
        fields = ["floor_gb"]


@only(is_operator)
def disk(request: HttpRequest) -> HttpResponse:
    """With a rule in the query, it shows what that would delete."""
    context: dict[str, Any] = {"floor": FloorForm(instance=DiskSettings.objects.first())}
    try:
        context |= {"space": (measured := space.measure()), "days_left": space.days_left(measured)}
    except Outage as error:
        context["trouble"] = str(error)

    rules = {rule.kind: rule for rule in RetentionRule.objects.all()}
    form = RuleForm(request.GET)
    if "kind" in request.GET and form.is_valid():
        context |= {"draft": form.instance, "preview": retention.preview(form.instance)}
    elif "kind" in request.GET:
        context["problems"] = [f"{name}: {error}" for name, errors in form.errors.items() for error in errors]
    kinds = [
        {
            "kind": kind,
            "size": retention.size_now(kind),
            "consequence": CONSEQUENCES[kind],
            "rule": rules.get(kind),
            "shown": form.instance
            if context.get("draft") and form.instance.kind == kind
            else rules.get(kind),
        }
        for kind in Kind
    ]
    return page(request, "disk", "Disk", kinds=kinds, **context)


@action
def set_retention(request: HttpRequest) -> dict[str, Any]:
    cleaned(form := RuleForm(request.POST))
    retention.set_rule(form.instance)
    return {"message": log(request, "Retention", f"{form.instance}."), "url": reverse("disk")}


@action
def set_floor(request: HttpRequest) -> str:
    space.set_floor(cleaned(FloorForm(request.POST))["floor_gb"])
    return log(request, "Disk", f"The floor is {space.measure().floor / 1e9:,.3g} GB.")
