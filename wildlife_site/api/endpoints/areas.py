from typing import Any

from ninja import Query, Router, Schema

from wildlife_site.api.auth import ANY, Call
from wildlife_site.api.schemas import Page, Paging, answers

router = Router(tags=["Areas"])


class CameraOut(Schema):
    id: int
    name: str


class AreaOut(Schema):
    id: int
    name: str
    time_zone: str
    language: str
    cameras: list[CameraOut]


@router.get("/areas", auth=ANY, response=answers(200, Page[AreaOut]))
def list_areas(request: Call, paging: Query[Paging]) -> Any:
    """Those that the token reaches. Coordinates are never given out."""
    return paging.page(request.auth.areas.prefetch_related("cameras"), AreaOut.from_orm)
