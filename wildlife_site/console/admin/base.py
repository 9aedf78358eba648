from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from unfold.paginator import InfinitePaginator

from wildlife_site.web.access import is_operator


class Record:
    """A read-only list, which is never counted, since it grows without end."""

    list_display_links = None
    list_per_page = 50
    paginator = InfinitePaginator
    show_full_result_count = False
    sortable_by = ()

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return is_operator(request.user)


class Singleton:
    """For a model that has one row: its list is that row's page."""

    model: Any

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_or_change_permission(request):  # type: ignore[attr-defined]
            raise PermissionDenied
        self.model.objects.get_or_create(pk=1)
        return redirect(f"admin:{self.model._meta.app_label}_{self.model._meta.model_name}_change", 1)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def refusal_to_delete(reason: str) -> tuple[list[str], dict[str, int], set[str], list[str]]:
    """For `get_deleted_objects`, which shows the reason as something that protects the row."""
    return [], {}, set(), [reason]
