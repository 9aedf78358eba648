"""Who may do what. Viewers see published material only; operators see everything, and act."""

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any

from django.contrib.auth.models import Group, Permission, User
from django.db.models import Q, QuerySet

Test = Callable[[Any], bool]

GROUPS = {
    "Viewers": {"clips": ["view_clip"]},
    "Operators": {
        "clips": [
            "view_clip",
            "operate",
            "add_area",
            "change_area",
            "change_sitetuning",
            "add_feed",
            "change_feed",
            "delete_feed",
        ],
        "delivery": [
            f"{verb}_{model}"
            for verb in ("add", "change", "delete")
            for model in ("webhook", "broker", "notifier", "email", "watchdog")
        ],
        "streaming": ["change_channel", "add_destination", "change_destination", "delete_destination"],
    },
}


def is_operator(user: Any) -> bool:
    return user.is_staff and user.has_perm("clips.operate")


def is_viewer(user: Any) -> bool:
    """Operators are viewers too."""
    return is_operator(user) or (user.is_staff and user.has_perm("clips.view_clip"))


def is_superuser(user: Any) -> bool:
    return user.is_staff and user.is_active and user.is_superuser


def create_groups(**signal: Any) -> None:
    for name, by_app in GROUPS.items():
        wanted = (Q(content_type__app_label=app, codename__in=codes) for app, codes in by_app.items())
        Group.objects.get_or_create(name=name)[0].permissions.add(
            *Permission.objects.filter(reduce(or_, wanted))
        )


def active_superusers() -> QuerySet[User]:
    return User.objects.filter(is_superuser=True, is_active=True, is_staff=True)
