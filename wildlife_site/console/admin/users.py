"""Django's own admin pages, in the console's style."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest
from django_celery_results import admin as results_admin
from unfold.admin import ModelAdmin
from unfold.forms import AdminPasswordChangeForm, UserCreationForm
from unfold.widgets import UnfoldAdminSelectWidget

from wildlife_site.console.admin.base import link, refusal_to_delete
from wildlife_site.web.access import active_superusers

# Celery's results only serve its chords; a clip's stages say what happened.
admin.site.unregister([User, Group, results_admin.TaskResult, results_admin.GroupResult])

LAST_SUPERUSER = "That would leave no active superuser to manage the users. Make someone else one first."
HAS_ACTED = "The log must keep what this user has done. To shut them out, untick Active on their page."


def _are_the_last(users: Iterable[User]) -> bool:
    superusers = set(active_superusers())
    return bool(superusers) and superusers <= set(users)


def role_field(**options: Any) -> forms.ModelChoiceField:
    help_text = "Viewers see published material only. Operators see everything, and can act."
    groups = Group.objects.order_by("pk")
    return forms.ModelChoiceField(groups, widget=UnfoldAdminSelectWidget, help_text=help_text, **options)


class NewUserForm(UserCreationForm):
    role = role_field(empty_label=None)


class UserForm(forms.ModelForm):
    role = role_field(required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["role"] = self.instance.groups.first()
        self.fields["is_active"].help_text = "Untick this to stop them from signing in."
        self.fields["is_superuser"].label = "Superuser"
        self.fields["is_superuser"].help_text = "They can also manage users, and erase everything."

    def clean(self) -> dict[str, Any]:
        asked = super().clean() or {}
        if not (asked.get("is_superuser") and asked.get("is_active")) and _are_the_last([self.instance]):
            raise ValidationError(LAST_SUPERUSER)
        return asked


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin, ModelAdmin):
    form, add_form, change_password_form = UserForm, NewUserForm, AdminPasswordChangeForm
    add_fieldsets = [(None, {"fields": ["username", "password1", "password2", "role"]})]
    fieldsets = None
    fields = ["username", "new_password", "role", "is_active", "is_superuser", "last_login"]
    readonly_fields = ["new_password", "last_login"]
    list_display = ["username", "role", "is_active", "last_login"]
    list_filter = []

    def role(self, user: User) -> str:
        return "Superuser" if user.is_superuser else ", ".join(map(str, user.groups.all()))

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).prefetch_related("groups")

    @admin.display(description="Password")
    def new_password(self, user: User) -> str:
        return link("Set a new one", "admin:auth_user_password_change", user.pk)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        if _are_the_last(objs):
            return refusal_to_delete(LAST_SUPERUSER)
        if LogEntry.objects.filter(user__in=objs).exists():
            return refusal_to_delete(HAS_ACTED)
        return super().get_deleted_objects(objs, request)

    def save_model(self, request: HttpRequest, obj: User, form: forms.ModelForm, change: bool) -> None:
        obj.is_staff = True  # or they could not sign in
        obj.save()
        if "role" in form.changed_data:
            obj.groups.set(filter(None, [form.cleaned_data["role"]]))


@admin.register(Group)
class GroupAdmin(auth_admin.GroupAdmin, ModelAdmin):
    pass
