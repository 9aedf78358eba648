"""Lists of what has happened."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.admin import ModelAdmin
from unfold.paginator import InfinitePaginator

from clips.models import Arrival, CardImport, Event
from streaming.models import Airing, StreamSession
from wildlife_site.console.admin.base import link, never
from wildlife_site.web.access import is_operator


class Record(ModelAdmin):
    """A read-only list, which is never counted, since it grows without end."""

    list_display_links = None
    list_per_page = 50
    paginator = InfinitePaginator
    show_full_result_count = False
    sortable_by = ()
    has_add_permission = has_change_permission = has_delete_permission = never

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return is_operator(request.user)


@admin.display(description="Clip")
def clip_link(row: Any) -> str:
    return link(row.clip, "clip", row.clip_id) if row.clip else "-"


class TakenFilter(admin.SimpleListFilter):
    title, parameter_name = "whether it was taken", "taken"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("no", "Not taken")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Arrival]) -> QuerySet[Arrival]:
        return queryset.exclude(outcome__in=Arrival.STORED) if self.value() else queryset


@admin.register(Arrival)
class ArrivalAdmin(Record):
    list_display = ["source", "outcome", "reason", clip_link, "area", "arrived_at"]
    list_filter = [TakenFilter, "outcome", "area"]
    list_select_related = ["clip", "area"]


@admin.register(CardImport)
class CardImportAdmin(Record):
    list_display = ["started_at", "name", "camera", "state", "message"]
    list_select_related = ["camera"]


@admin.register(Event)
class EventAdmin(Record):
    list_display = ["written_at", "description", "change", "subject", "revision", clip_link]
    list_filter = ["kind"]
    list_select_related = ["clip"]
    ordering = ["-pk"]


@admin.register(Airing)
class AiringAdmin(Record):
    list_display = ["started_at", clip_link, "outcome", "is_rerun"]
    list_select_related = ["clip"]


@admin.register(StreamSession)
class SessionAdmin(Record):
    list_display = ["destination_name", "started_at", "ended_at", "end_reason", "sent"]

    def sent(self, session: StreamSession) -> str:
        return f"{session.bytes_sent / 1e6:,.0f} MB"


@admin.register(LogEntry)
class LogAdmin(Record):
    list_display = ["action_time", "user", "subject", "what"]
    list_select_related = ["user", "content_type"]
    ordering = ["-pk"]

    def subject(self, entry: LogEntry) -> str:
        is_clip = entry.content_type and entry.content_type.model == "clip"
        return link(entry.object_repr, "clip", entry.object_id) if is_clip else entry.object_repr

    def what(self, entry: LogEntry) -> str:
        return entry.get_change_message() or entry.get_action_flag_display()
