"""How the nightly backup went, and where its copy of the media goes."""

import shlex
from pathlib import Path
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse

from clips.models import Clip
from wildlife_site.console.responses import action, cleaned, page
from wildlife_site.ops.backups import backup_file, media_copy, nightly
from wildlife_site.ops.models import BackupPlan, Restore
from wildlife_site.ops.supervisor.startup import command_line
from wildlife_site.web.access import is_operator, only
from wildlife_site.web.action_log import log


class PlanForm(forms.Form):
    is_nightly = forms.BooleanField(required=False)
    folder = forms.CharField(required=False, max_length=1000)


@only(is_operator)
def backups(request: HttpRequest) -> HttpResponse:
    facts = {"own_folder": backup_file.own_folder(), "kept": backup_file.DAYS_KEPT, "hour": nightly.HOUR}
    plan = BackupPlan.current()
    restore = command_line(f"restore {shlex.quote(str(plan.folder or backup_file.own_folder()))}")
    return page(request, "backups", "Backups", plan=plan, restore=restore, **facts)


def panel(user: Any) -> dict[str, Any]:
    plan = BackupPlan.current()
    is_on_the_same_disk = plan.folder and media_copy.is_on_the_medias_disk(Path(plan.folder))
    return {
        "plan": plan,
        "is_on_the_same_disk": is_on_the_same_disk,
        "is_under_way": plan.is_asked_for or nightly.is_under_way(),
    }


def restore_panel(user: Any) -> dict[str, Any]:
    restore = Restore.objects.first()
    return {
        "restore": restore,
        "pulled": Clip.objects.filter(pulled_at__gte=restore.done_at).count() if restore else 0,
    }


@action
def note_restore_checked(request: HttpRequest) -> str:
    Restore.objects.all().delete()
    return log(request, "Backups", "The restore has been checked.")


@action
def plan_backups(request: HttpRequest) -> str:
    asked = cleaned(PlanForm(request.POST))
    try:
        nightly.choose(**asked)
    except backup_file.BackupError as error:
        raise ValidationError(str(error)) from error
    what = (
        f"The records and the media are backed up to {asked['folder']}"
        if asked["folder"]
        else "The records are backed up"
    )
    return log(
        request, "Backups", f"{what} every night." if asked["is_nightly"] else "Nightly backups are off."
    )


@action
def back_up_now(request: HttpRequest) -> str:
    nightly.ask_for_one()
    return log(request, "Backups", "A backup will begin in a moment.")
