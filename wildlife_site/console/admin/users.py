"""Django's own admin pages, in the console's style."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.http import HttpRequest
from django_celery_results import admin as results_admin
from unfold.admin import ModelAdmin
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm
from unfold.widgets import UnfoldAdminSelectWidget

# Celery's results only serve its chords; a clip's stages say what happened.
admin.site.unregister([User, Group, results_admin.TaskResult, results_admin.GroupResult])


class NewUserForm(UserCreationForm):
    role = forms.ModelChoiceField(
        Group.objects.order_by("pk"),
        empty_label=None,
        widget=UnfoldAdminSelectWidget,
        help_text="Viewers see published material only. Operators see everything, and can act.",
    )

    def save(self, commit: bool = True) -> User:
        self.instance.is_staff = True  # or they could not sign in
        return super().save(commit)


@admin.register(User)
class UserAdmin(auth_admin.UserAdmin, ModelAdmin):
    form = UserChangeForm
    add_form = NewUserForm
    change_password_form = AdminPasswordChangeForm
    add_fieldsets = [(None, {"fields": ["username", "password1", "password2", "role"]})]

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if not change:
            form.instance.groups.add(form.cleaned_data["role"])


@admin.register(Group)
class GroupAdmin(auth_admin.GroupAdmin, ModelAdmin):
    pass
