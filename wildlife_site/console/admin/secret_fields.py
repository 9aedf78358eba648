"""A field for a key or password, which no page ever shows again."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.html import format_html
from unfold.widgets import UnfoldAdminPasswordWidget

from wildlife_site.console.admin.kept_input import FORGOTTEN, keep, kept


class SecretInput(UnfoldAdminPasswordWidget):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> str:
        if not value:
            return super().render(name, None, attrs, renderer)
        if value != FORGOTTEN:
            attrs = attrs or {}
            hint = "Type it again" if attrs.get("aria-invalid") else "Kept as you typed it"
            attrs |= {"placeholder": hint, "required": False}
        return format_html("{}{}", super().render(name, None, attrs, renderer), keep(name, value))

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        return data.get(name) or kept(name, data)


class SecretField(forms.CharField):
    def __init__(self, max_length: int = 1000, **options: Any) -> None:
        widget = SecretInput({"autocomplete": "new-password"})
        super().__init__(required=False, max_length=max_length, widget=widget, **options)

    def to_python(self, value: Any) -> str | None:
        if value == FORGOTTEN:
            raise ValidationError("What you typed here is no longer kept. Type it again.")
        return super().to_python(value)
