"""What the endpoints share: ids, pages and errors."""

import re
from collections.abc import Callable
from datetime import date
from typing import Annotated, Any, Generic, Self, TypeVar

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from django.http import QueryDict
from django.urls import reverse
from ninja import Field, Schema
from ninja.errors import HttpError
from pydantic import BaseModel, BeforeValidator, ConfigDict

from clips.models import Area
from clips.models.footage import ClipQuerySet
from species.models import Species
from species.search import daylight
from species.taxonomy import lists
from wildlife_site.api.auth import Call

Item = TypeVar("Item")
LARGEST_ID = 2**53
Id = Annotated[int, Field(ge=0, le=LARGEST_ID)]
# A database takes no NUL.
Text = Annotated[str, Field(max_length=250, pattern=r"^[^\x00]*$")]
LARGEST_PAGE = 200


def _day(text: object) -> date:
    """Left to itself, pydantic would take a number for a date."""
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", str(text)):
        raise ValueError("give a day, as in 2026-06-01")
    return date.fromisoformat(str(text))


Day = Annotated[date, BeforeValidator(_day)]


class Command(BaseModel):
    """A request's body. A misspelt field is refused, and not passed over."""

    model_config = ConfigDict(extra="forbid")


class Out(Schema):
    @classmethod
    def of(cls, row: Any, **given: Any) -> Self:
        """Each field that is not given is the row's attribute of the same name."""
        return cls(**{name: getattr(row, name) for name in cls.model_fields if name not in given}, **given)


class Problem(Schema):
    detail: str


def answers(status: int, schema: Any, *problems: int) -> dict[Any, Any]:
    return {status: schema, **dict.fromkeys((400, 401, 403, 422, 429, 503, *problems), Problem)}


def binary_content(*media_types: str) -> dict[str, Any]:
    return {kind: {"schema": {"type": "string", "format": "binary"}} for kind in media_types}


def file_answers(*media_types: str) -> dict[str, Any]:
    content = binary_content(*media_types)
    files = {
        200: {"description": "The file", "content": content},
        206: {"description": "The range asked for", "content": content},
    }
    return {"response": answers(200, None, 404), "openapi_extra": {"responses": files}}


class Paging(BaseModel):
    cursor: Id | None = Field(None, description="The `next` of the page before.")
    limit: int = Field(50, ge=1, le=LARGEST_PAGE)

    def page(self, rows: QuerySet[Any], shape: Callable[[Any], Schema]) -> dict[str, Any]:
        """Newest first. Rows that come in meanwhile shift nothing."""
        rows = rows if self.cursor is None else rows.filter(pk__lt=self.cursor)
        found = list(rows.order_by("-pk")[: self.limit + 1])
        shown = found[: self.limit]
        return {"items": list(map(shape, shown)), "next": shown[-1].pk if len(found) > len(shown) else None}


class Page(Schema, Generic[Item]):
    items: list[Item]
    next: int | None = Field(description="Null on the last page.")


class Footage(BaseModel):
    area: Id | None = None
    since: Day | None = Field(None, description="The first day of recording, in the area's own time.")
    until: Day | None = Field(None, description="The last day.")

    def days(self) -> list[date | None]:
        """Kept clear of the calendar's ends, where no time zone can be applied."""
        return [day and min(max(day, date(1900, 1, 1)), date(2200, 1, 1)) for day in (self.since, self.until)]


class FootageFilter(Footage, Paging):
    camera: Id | None = None
    species: Text | None = Field(None, description="A species or a group, such as Bobcat or Owl.")
    light: daylight.Light | None = Field(None, description="Day is from sunrise to sunset at the area.")

    def clips(self, request: Call) -> ClipQuerySet:
        """The clips that match every filter but the species."""
        refuse_unknown_parameters(request.GET, type(self))
        asked = {name: pk for name, pk in (("area", self.area), ("camera", self.camera)) if pk is not None}
        clips = request.auth.clips.filter(**asked).recorded_between(*self.days())
        return clips.filter(daylight.recorded_by(self.light)) if self.light else clips

    def has_clip(self, request: Call) -> Exists:
        """For rows that belong to a clip: whether it is one of `clips`."""
        return Exists(self.clips(request).filter(pk=OuterRef("clip")))

    def matching_species(self) -> QuerySet[Species]:
        wanted = lists.Selection(self.species or "", *Area.objects.all(), named_before=True)
        ids = [row.pk for row in Species.objects.all() if wanted.includes(row.name, row.scientific_name)]
        return Species.objects.filter(pk__in=ids)


def refuse_unknown_parameters(query: QueryDict, known: type[BaseModel]) -> None:
    """A misspelt filter must not pass for no filter."""
    if unknown := sorted(query.keys() - known.model_fields.keys()):
        names = ", ".join(known.model_fields)
        raise HttpError(400, f"There is no parameter {unknown[0]!r}. There are: {names}.")


def url(name: str, *arguments: object) -> str:
    return settings.PUBLIC_URL + reverse(f"v1:{name}", args=arguments)
