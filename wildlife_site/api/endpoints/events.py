from typing import Any

from ninja import Field, Query, Router, Schema

from clips.models import Event
from wildlife_site.api.auth import READ, Call
from wildlife_site.api.models import Token
from wildlife_site.api.schemas import LARGEST_PAGE, Id, Text, answers, refuse_unknown_parameters
from wildlife_site.delivery import messages
from wildlife_site.delivery.filters import Filter

router = Router(tags=["Events"])


class EventFilter(Schema):
    after: Id | None = Field(None, description="The last cursor that you had.")
    area: list[Id] = Field([], max_length=50)
    species: list[Text] = Field([], max_length=50, description="Species or groups, such as Bobcat or Owl.")
    kind: list[Event.Kind] = Field([], max_length=50)

    def within(self, token: Token) -> Filter:
        return Filter(self.area, "\n".join(self.species), self.kind).confined_to(token.area_ids)


class EventQuery(EventFilter):
    limit: int = Field(50, ge=1, le=LARGEST_PAGE)


class EventPage(Schema):
    items: list[messages.EventMessage]
    next: int = Field(description="Give this as `after`. You have caught up when it stays the same.")


@router.get("/events", auth=READ, response=answers(200, EventPage))
def list_events(request: Call, asked: Query[EventQuery]) -> Any:
    """Oldest first. A websocket at this same address, with the same filters, sends them as they happen."""
    refuse_unknown_parameters(request.GET, type(asked))
    events, cursor = asked.within(request.auth).after(asked.after or 0, asked.limit)
    return {"items": list(map(messages.about, events)), "next": cursor}
