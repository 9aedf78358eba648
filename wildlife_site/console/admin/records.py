"""Lists of what has happened."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from unfold.admin import ModelAdmin

from clips.models import Arrival, CardImport, Event
from streaming.models import Airing, StreamSession
from wildlife_site.console.admin.base import Record


@admin.display(description="Clip")
def clip_link(row: Any) -> str:
    return (
        format_html('<a class="link" href="{}">{}</a>', reverse("clip", args=[row.clip_id]), row.clip)
        if row.clip
        else "-"
    )


class TakenFilter(admin.SimpleListFilter):
    title, parameter_name = "whether it was taken", "taken"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("no", "Not taken")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Arrival]) -> QuerySet[Arrival]:
        return queryset.exclude(outcome__in=Arrival.STORED) if self.value() else queryset


@admin.register(Arrival)
class ArrivalAdmin(Record, ModelAdmin):
    list_display = ["source", "outcome", "reason", clip_link, "area", "arrived_at"]
    list_filter = [TakenFilter, "outcome", "area"]
    list_select_related = ["clip", "area"]


@admin.register(CardImport)
class CardImportAdmin(Record, ModelAdmin):
    list_display = ["started_at", "name", "camera", "state", "message"]
    list_select_related = ["camera"]


@admin.register(Event)
class EventAdmin(Record, ModelAdmin):
    list_display = ["written_at", "description", "change", "subject", "revision", clip_link]
    list_filter = ["kind"]
    list_select_related = ["clip"]
    ordering = ["-pk"]


@admin.register(Airing)
class AiringAdmin(Record, ModelAdmin):
    list_display = ["started_at", clip_link, "outcome", "is_rerun"]
    list_select_related = ["clip"]


@admin.register(StreamSession)
class SessionAdmin(Record, ModelAdmin):
    list_display = ["destination_name", "started_at", "ended_at", "end_reason", "sent"]

    def sent(self, session: StreamSession) -> str:
        return f"{session.bytes_sent / 1e6:,.0f} MB"


@admin.register(LogEntry)
class LogAdmin(Record, ModelAdmin):
    list_display = ["action_time", "user", "subject", "what"]
    list_select_related = ["user", "content_type"]
    ordering = ["-pk"]

    def subject(self, entry: LogEntry) -> str:
        if entry.content_type and entry.content_type.model == "clip":
            return format_html(
                '<a class="link" href="{}">{}</a>', reverse("clip", args=[entry.object_id]), entry.object_repr
            )
        return entry.object_repr

    def what(self, entry: LogEntry) -> str:
        return entry.get_change_message() or entry.get_action_flag_display()
