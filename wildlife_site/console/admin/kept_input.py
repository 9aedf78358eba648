"""Keeps what a page cannot hold, a secret or a chosen file, when its form comes back with a mistake.

The value waits in the cache, and the page holds only its token.
"""

import secrets
from contextlib import suppress
from typing import Any

from django import forms
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import format_html
from redis import RedisError
from unfold.widgets import UnfoldAdminFileFieldWidget

KEPT_FOR_S = 3600
# Stands for a value that was given, but is no longer in the cache.
FORGOTTEN = "\0forgotten"


def keep(name: str, value: Any) -> str:
    """Returns the hidden input that brings the field's value back."""
    token = secrets.token_urlsafe()
    with suppress(RedisError):
        cache.set(f"kept-input:{name}:{token}", value, KEPT_FOR_S)
    return format_html('<input type="hidden" name="{}-token" value="{}">', name, token)


def kept(name: str, data: Any) -> Any:
    """None if the form that was sent has no token for that field."""
    if not (token := data.get(f"{name}-token")):
        return None
    with suppress(RedisError):
        return cache.get(f"kept-input:{name}:{token[:100]}", FORGOTTEN)
    return FORGOTTEN


class KeptFileInput(UnfoldAdminFileFieldWidget):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> str:
        field = super().render(name, None, attrs, renderer)
        # A file that was refused may be of any size, and its error is shown.
        if not value or (attrs or {}).get("aria-invalid"):
            return field
        value.seek(0)
        note = format_html('<p class="mt-2">“{}” is kept, and will be saved with the rest.</p>', value.name)
        return format_html("{}{}{}", field, note, keep(name, (value.name, value.read())))

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        value = files.get(name) or kept(name, data)
        return SimpleUploadedFile(*value) if isinstance(value, tuple) else value


class KeptFileField(forms.FileField):
    widget = KeptFileInput

    def bound_data(self, data: Any, initial: Any) -> Any:
        """Django would not show the widget the file that was sent."""
        return data

    def to_python(self, data: Any) -> Any:
        if data == FORGOTTEN:
            raise ValidationError("The file that you chose is no longer kept. Choose it again.")
        return super().to_python(data)
