"""Records what operators and tokens do, for the Log page."""

from typing import Any

from django.contrib.admin.models import CHANGE, LogEntry
from django.db.models import Model
from django.http import HttpRequest

from clips.models import Camera


def log(request: HttpRequest, about: Model | str, message: str) -> str:
    """Records who did it, for the Log page, and returns the message."""
    return _log(request.user.pk, about, message)


def log_for(token: Any, about: Model | str, message: str) -> str:
    return _log(token.made_by_id, about, f"{message} (With the token {token}.)")


def _log(user_id: Any, about: Model | str, message: str) -> str:
    about = f"{about.area}: {about}" if isinstance(about, Camera) else about
    if isinstance(about, str):
        entry = LogEntry(user_id=user_id, object_repr=about[:200], action_flag=CHANGE, change_message=message)
        entry.save()
    else:
        LogEntry.objects.log_actions(user_id, [about], CHANGE, message)
    return message
