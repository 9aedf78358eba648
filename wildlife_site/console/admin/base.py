from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from unfold.admin import ModelAdmin


def never(model_admin: ModelAdmin, request: HttpRequest, obj: Any = None) -> bool:
    return False


class Singleton(ModelAdmin):
    """For a model that has one row: its list is that row's page."""

    has_add_permission = has_delete_permission = never

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        self.model.objects.get_or_create(pk=1)
        return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_change", 1)

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        messages.success(request, "Saved.")
        return redirect(request.path)


def link(text: object, url_name: str, pk: object) -> str:
    return format_html('<a class="link" href="{}">{}</a>', reverse(url_name, args=[pk]), text)


def refusal_to_delete(reason: str) -> tuple[list[str], dict[str, int], set[str], list[str]]:
    """For `get_deleted_objects`, which shows the reason as something that protects the row."""
    return [], {}, set(), [reason]
