"""Fields for the admin's forms.

A page cannot hold a secret or a chosen file. So when its form comes back with a mistake, such a value
waits in the cache, and the page holds only its token.
"""

import secrets
from contextlib import suppress
from typing import Any

from django import forms
from django.core.cache import cache
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import format_html
from redis import RedisError
from unfold import widgets

KEPT_FOR_S = 3600
# Stands for a value that was given, but is no longer in the cache.
FORGOTTEN = "\0forgotten"


def text(label: str, help_text: str, max_length: int, **options: Any) -> forms.Field:
    widget = widgets.UnfoldAdminTextInputWidget
    return forms.CharField(label=label, help_text=help_text, max_length=max_length, widget=widget, **options)


def switch(label: str, help_text: str = "") -> forms.Field:
    widget = widgets.UnfoldBooleanSwitchWidget
    return forms.BooleanField(label=label, help_text=help_text, required=False, widget=widget)


def _keep(name: str, value: Any) -> str:
    """Returns the hidden input that brings the field's value back."""
    token = secrets.token_urlsafe()
    with suppress(RedisError):
        cache.set(f"kept-input:{name}:{token}", value, KEPT_FOR_S)
    return format_html('<input type="hidden" name="{}-token" value="{}">', name, token)


def _kept(name: str, data: Any) -> Any:
    """None if the form that was sent has no token for that field."""
    if not (token := data.get(f"{name}-token")):
        return None
    with suppress(RedisError):
        return cache.get(f"kept-input:{name}:{token[:100]}", FORGOTTEN)
    return FORGOTTEN


class SecretInput(widgets.UnfoldAdminPasswordWidget):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> str:
        if value and value != FORGOTTEN:
            hint = "Type it again" if attrs.get("aria-invalid") else "Kept as you typed it"
            attrs |= {"placeholder": hint, "required": False}
        field = super().render(name, None, attrs, renderer)
        return format_html("{}{}", field, _keep(name, value)) if value else field

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        return data.get(name) or _kept(name, data)


class SecretField(forms.CharField):
    """For a key or a password, which no page ever shows again."""

    widget = SecretInput({"autocomplete": "new-password"})

    def __init__(self, label: str, help_text: str, max_length: int = 200, **options: Any) -> None:
        super().__init__(label=label, help_text=help_text, max_length=max_length, required=False, **options)

    def to_python(self, value: Any) -> str | None:
        if value == FORGOTTEN:
            raise forms.ValidationError("What you typed here is no longer kept. Type it again.")
        return super().to_python(value)


class KeptFileInput(widgets.UnfoldAdminFileFieldWidget):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> str:
        field = super().render(name, None, attrs, renderer)
        # A file that was refused is not kept, since it may be of any size.
        if not value or attrs.get("aria-invalid"):
            return field
        value.seek(0)
        note = format_html('<p class="mt-2">“{}” is kept, and will be saved with the rest.</p>', value.name)
        return format_html("{}{}{}", field, note, _keep(name, (value.name, value.read())))

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        value = files.get(name) or _kept(name, data)
        return SimpleUploadedFile(*value) if isinstance(value, tuple) else value


class KeptFileField(forms.FileField):
    widget = KeptFileInput

    def bound_data(self, data: Any, initial: Any) -> Any:
        """Django would not show the widget the file that was sent."""
        return data

    def to_python(self, data: Any) -> Any:
        if data == FORGOTTEN:
            raise forms.ValidationError("The file that you chose is no longer kept. Choose it again.")
        return super().to_python(data)
