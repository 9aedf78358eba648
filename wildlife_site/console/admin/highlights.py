from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from unfold.admin import ModelAdmin

from clips.storage import store
from highlights import stage
from highlights.models import FILES, THUMBNAIL, HandPicked, Highlight
from wildlife_site.console.admin.base import ReadOnly
from wildlife_site.console.admin.records import clip_link


@admin.register(Highlight)
class HighlightAdmin(ReadOnly, ModelAdmin):
    list_display = ["picture", "name", "why", clip_link, "source_start_s", "source_end_s", "files"]
    list_display_links = None
    list_select_related = ["clip"]
    search_fields = ["name"]
    fields = ["picture", "name", "why", "files"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Highlight]:
        return super().get_queryset(request).published()

    def picture(self, highlight: Highlight) -> str:
        return format_html(
            '<img src="{}" alt="" loading="lazy" style="height:72px">', _url(highlight, THUMBNAIL)
        )

    def why(self, highlight: Highlight) -> str:
        return ", ".join(highlight.reasons).replace("_", " ")

    def files(self, highlight: Highlight) -> str:
        made = [(_url(highlight, name), name) for name in FILES if store.exists(f"{highlight.folder}/{name}")]
        return format_html_join(" ", '<a class="mr-3 text-primary-600" href="{}">{}</a>', made)


@admin.register(HandPicked)
class HandPickedAdmin(ModelAdmin):
    list_display = ["clip", "source_start_s", "source_end_s"]
    autocomplete_fields = ["clip"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["clip"] if obj else []

    def save_model(self, request: HttpRequest, obj: HandPicked, form: forms.ModelForm, change: bool) -> None:
        obj.save()
        stage.rejudge(obj.clip)

    def delete_model(self, request: HttpRequest, obj: HandPicked) -> None:
        obj.delete()
        stage.rejudge(obj.clip)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[HandPicked]) -> None:
        for picked in queryset:
            self.delete_model(request, picked)


def _url(highlight: Highlight, name: str) -> str:
    return reverse("highlight_media", args=[highlight.pk, name])
