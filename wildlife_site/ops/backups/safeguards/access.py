"""Who may sign in, which tokens work, and where events and pictures are sent or recorded."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from clips.models import Feed
from streaming.models import Destination
from wildlife_site.api.models import Token
from wildlife_site.delivery.models import SUBSCRIBERS

RIGHTS = ("is_active", "is_staff", "is_superuser")
SWITCHABLE: tuple[Any, ...] = (*SUBSCRIBERS, Destination, Feed)


@dataclass(frozen=True)
class UserState:
    password: str  # its hash, so that a password that was changed because it had leaked does not come back
    rights: list[str]
    groups: list[str]
    permissions: list[str]


@dataclass(frozen=True)
class State:
    users: dict[str, UserState]  # by when each was made, as a name can be changed or given to another
    token_ids: list[int]
    switched_on: dict[str, list[int]]


def read() -> State:
    users = User.objects.order_by("pk").prefetch_related("groups", "user_permissions")
    return State(
        {_key(user): _read_user(user) for user in users},
        list(Token.objects.filter(revoked_at=None).values_list("pk", flat=True)),
        {model._meta.label: list(_switched_on(model).values_list("pk", flat=True)) for model in SWITCHABLE},
    )


def apply(saved: State) -> Iterator[str]:
    """Yields what an operator should be told."""
    for user in User.objects.all():
        state = saved.users.get(_key(user)) or UserState(user.password, [], [], [])
        if user.is_active and "is_active" not in state.rights:
            yield f"{user} stays shut out."
        user.password = state.password
        for right in set(RIGHTS) - set(state.rights):
            setattr(user, right, False)
        user.save()
        user.groups.remove(*user.groups.exclude(name__in=state.groups))
        user.user_permissions.remove(*user.user_permissions.exclude(codename__in=state.permissions))
    Token.objects.filter(revoked_at=None).exclude(pk__in=saved.token_ids).update(revoked_at=timezone.now())
    for model in SWITCHABLE:
        stopped = _switched_on(model).exclude(pk__in=saved.switched_on.get(model._meta.label, ()))
        yield from (f"The {model._meta.verbose_name} {row} stays switched off." for row in stopped)
        stopped.update(enabled=False)


def _switched_on(model: Any) -> QuerySet[Any]:
    return model.objects.filter(enabled=True).order_by("pk")


def _key(user: User) -> str:
    return f"{user.pk} {user.date_joined.timestamp()}"


def _read_user(user: User) -> UserState:
    return UserState(
        user.password,
        [right for right in RIGHTS if getattr(user, right)],
        sorted(group.name for group in user.groups.all()),
        sorted(permission.codename for permission in user.user_permissions.all()),
    )
