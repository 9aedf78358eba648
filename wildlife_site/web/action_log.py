"""Records what operators and tokens do, for the History page."""

from django.contrib.admin.models import CHANGE, LogEntry
from django.db.models import Model

from clips.models import Camera


def record(user_id: int, about: Model | str, message: str) -> str:
    """Returns the message, so that the caller can show it too."""
    about = f"{about.area}: {about}" if isinstance(about, Camera) else about
    if isinstance(about, str):
        entry = LogEntry(user_id=user_id, object_repr=about[:200], action_flag=CHANGE, change_message=message)
        entry.save()
    else:
        LogEntry.objects.log_actions(user_id, [about], CHANGE, message)
    return message
