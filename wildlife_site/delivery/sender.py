"""What all kinds of delivery have in common."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

from django.utils import timezone

from clips.models import Event
from wildlife_site.delivery.filters import Filter

TIMEOUT_S = 10
# An edit takes effect between two steps.
AT_ONCE = 5


class Undelivered(Exception):
    """The message is for the operator, and never holds the address."""


class Sender(ABC):
    """Serves one subscriber."""

    def __init__(self, row: Any) -> None:
        self.row = row

    @abstractmethod
    def step(self) -> bool:
        """True if there may be more to do at once."""

    @abstractmethod
    def send_test(self) -> None: ...

    def close(self) -> None:  # noqa: B027
        """After a failure too. It may be used again."""


class EventSender(Sender):
    """Sends each event by itself. Its cursor moves only once one has been taken, so none is lost."""

    @cached_property
    def filter(self) -> Filter:
        return Filter(self.row.area_ids, self.row.species, self.row.kinds)

    def step(self) -> bool:
        began_at = self.row.cursor
        events, cursor = self.filter.after(began_at, AT_ONCE)
        for event in events:
            self.deliver(event)
            self.row.note(cursor=event.pk, delivered_at=timezone.now(), error="")
        if cursor != self.row.cursor:
            self.row.note(cursor=cursor)
        return cursor != began_at

    @abstractmethod
    def deliver(self, event: Event) -> None: ...
