"""A field for a key or password, which no page ever shows again."""

import secrets
from contextlib import suppress
from typing import Any

from django import forms
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.utils.html import format_html
from redis import RedisError
from unfold.widgets import UnfoldAdminPasswordWidget

KEPT_FOR_S = 3600
# Stands for a secret that was typed, but is no longer in the cache.
FORGOTTEN = "\0forgotten"


class SecretInput(UnfoldAdminPasswordWidget):
    """When a form comes back with a mistake, the secret waits in the cache, and the page holds its token."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> str:
        if not value:
            return super().render(name, None, attrs, renderer)
        token = secrets.token_urlsafe()
        if value != FORGOTTEN:
            attrs = attrs or {}
            hint = "Type it again" if attrs.get("aria-invalid") else "Kept as you typed it"
            attrs |= {"placeholder": hint, "required": False}
            with suppress(RedisError):
                cache.set(f"typed-secret:{token}", value, KEPT_FOR_S)
        field = super().render(name, None, attrs, renderer)
        return format_html('{}<input type="hidden" name="{}-token" value="{}">', field, name, token)

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        if (typed := data.get(name)) or not (token := data.get(f"{name}-token")):
            return typed
        with suppress(RedisError):
            return cache.get(f"typed-secret:{token[:100]}", FORGOTTEN)
        return FORGOTTEN


class SecretField(forms.CharField):
    def __init__(self, max_length: int = 1000, **options: Any) -> None:
        widget = SecretInput({"autocomplete": "new-password"})
        super().__init__(required=False, max_length=max_length, widget=widget, **options)

    def to_python(self, value: Any) -> str | None:
        if value == FORGOTTEN:
            raise ValidationError("What you typed here is no longer kept. Type it again.")
        return super().to_python(value)
