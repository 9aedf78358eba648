"""The Disk page, with the floor and the retention rules, and the Backups page."""

import shlex
from pathlib import Path
from typing import Any

from django import forms
from django.urls import reverse

from clips.errors import Outage
from clips.models import Clip, DiskSettings
from clips.storage import space
from wildlife_site.console import fields
from wildlife_site.console.routes import Answer, Context, Request, action, cleaned, log, page
from wildlife_site.ops.backups import backup_file, media_copy, nightly
from wildlife_site.ops.disk import retention
from wildlife_site.ops.models import BackupPlan, Restore, RetentionRule
from wildlife_site.ops.supervisor.startup import command_line

Kind = RetentionRule.Kind
CONSEQUENCES = {
    Kind.DISCARDED: "Videos and photos in which no animal was seen. If the detector missed one, it goes too.",
    Kind.ORIGINALS: "The published clip stays, but can never be cut again. It can still be taken down.",
    Kind.ARCHIVE: "Published clips, along with their originals. Their sightings stay on record.",
}
FloorForm = forms.modelform_factory(DiskSettings, fields=["floor_gb"])


class RuleForm(forms.ModelForm):
    class Meta:
        model = RetentionRule
        fields = ["kind", "days", "gigabytes"]

    def validate_unique(self) -> None:
        """A new rule takes the place of the one of its kind."""


@page("disk/", "Disk")
def disk_page(request: Request) -> Context:
    """With a rule in the query, it shows what that would delete. Only then does it offer to save the rule."""
    context: Context = {"floor": FloorForm(instance=DiskSettings.objects.first())}
    try:
        context |= {"space": (measured := space.measure()), "days_left": space.days_left(measured)}
    except Outage as error:
        context["trouble"] = str(error)

    saved = {rule.kind: rule for rule in RetentionRule.objects.all()}
    shown, form = dict(saved), RuleForm(request.GET if "kind" in request.GET else None)
    if form.is_valid():
        shown[form.instance.kind] = form.instance
        context |= {"draft": form.instance, "preview": retention.preview(form.instance)}
    context["problems"] = [f"{name}: {error}" for name, errors in form.errors.items() for error in errors]
    context["kinds"] = [
        (kind, retention.size_now(kind), CONSEQUENCES[kind], saved.get(kind), shown.get(kind))
        for kind in Kind
    ]
    return context


@action("set-retention")
def set_retention(request: Request) -> Answer:
    cleaned(form := RuleForm(request.POST))
    retention.set_rule(form.instance)
    return {"message": log(request, "Retention", f"{form.instance}."), "url": reverse("disk")}


@action("set-floor")
def set_floor(request: Request) -> Answer:
    space.set_floor(cleaned(FloorForm(request.POST))["floor_gb"])
    return log(request, "Disk", f"{space.measure().floor / 1e9:,.3g} GB is always kept free.")


@page("backups/", "Backups")
def backups_page(request: Request) -> Context:
    plan, own_folder = BackupPlan.load(), backup_file.own_folder()
    restore = command_line(f"restore {shlex.quote(str(plan.folder or own_folder))}")
    facts = {"own_folder": own_folder, "kept": backup_file.DAYS_KEPT, "hour": nightly.HOUR}
    return {"plan": plan, "restore": restore, **facts}


def backups_panel(user: Any) -> Context:
    plan = BackupPlan.load()
    return {
        "plan": plan,
        "is_on_the_same_disk": plan.folder and media_copy.is_on_the_medias_disk(Path(plan.folder)),
        "is_under_way": plan.is_asked_for or nightly.is_under_way(),
    }


def restore_panel(user: Any) -> Context:
    restore = Restore.objects.first()
    pulled = Clip.objects.filter(pulled_at__gte=restore.done_at).count() if restore else 0
    return {"restore": restore, "pulled": pulled}


@action("note-restore-checked")
def note_restore_checked(request: Request) -> Answer:
    Restore.objects.all().delete()
    return log(request, "Backups", "The restore has been checked.")


@action("plan-backups", is_nightly=fields.checkbox(), folder=fields.optional_text(1000))
def plan_backups(request: Request, is_nightly: bool, folder: str) -> Answer:
    nightly.choose(is_nightly=is_nightly, folder=folder)
    if not is_nightly:
        return log(request, "Backups", "Nightly backups are off.")
    what = f"and the media are backed up to {folder}" if folder else "are backed up"
    return log(request, "Backups", f"The records {what} every night.")


@action("back-up-now")
def back_up_now(request: Request) -> Answer:
    nightly.ask_for_one()
    return log(request, "Backups", "A backup will begin in a moment.")
