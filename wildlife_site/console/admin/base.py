from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect


class ReadOnly:
    """For rows that only the pipeline writes. Footage is never deleted from here."""

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_operate_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("clips.operate")


class Singleton:
    """For a model that has one row: its list is that row's page."""

    model: Any

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        self.model.objects.get_or_create(pk=1)
        return redirect(f"admin:{self.model._meta.app_label}_{self.model._meta.model_name}_change", 1)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
