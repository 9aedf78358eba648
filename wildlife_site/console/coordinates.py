"""Form fields for a latitude and a longitude, as people copy them from maps."""

import re
from copy import copy
from decimal import Decimal
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator

DECIMALS = r"(?:[.,]\d+)?"
SIXTIETHS = rf"([0-5]?\d{DECIMALS})"
# Its groups are the sign, the degrees, the minutes, the seconds and the point of the compass.
ANGLE = (
    rf"([-+\N{{MINUS SIGN}}]?)(\d+{DECIMALS})\s*"
    rf"(?:[°º]\s*(?:{SIXTIETHS}['\N{{PRIME}}\N{{RIGHT SINGLE QUOTATION MARK}}]\s*"
    rf"(?:{SIXTIETHS}[\"\N{{DOUBLE PRIME}}”])?)?)?\s*([NSEW]?)"
)
ONE = re.compile(ANGLE, re.IGNORECASE)
PAIR = re.compile(rf"\(?(?P<latitude>{ANGLE})[,;\s]+(?P<longitude>{ANGLE})\)?", re.IGNORECASE)
LONGEST = 80


class DegreesField(forms.Field):
    """A box for text, since a browser's box for numbers silently drops the “W” from “1.2° W”."""

    def __init__(self, limit: int, compass: str, **options: Any) -> None:
        limits = [MinValueValidator(-limit), MaxValueValidator(limit)]
        super().__init__(required=False, validators=limits, **options)
        self._compass = compass  # the positive side, and then the negative

    def prepare_value(self, value: Any) -> Any:
        """Beside Greenwich, Python would write -5e-05."""
        return f"{Decimal(str(value)):f}" if isinstance(value, float) else value

    def to_python(self, value: Any) -> float | None:
        if not (text := str("" if value is None else value).strip()):
            return None
        if not (found := ONE.fullmatch(text[:LONGEST])):
            raise ValidationError(f"Give it in degrees, such as -1.26 or 1.26 {self._compass[1]}.")
        sign, *parts, side = found.groups(default="0")
        if (side := side.upper()) not in self._compass:
            raise ValidationError(f"This one can only be {' or '.join(self._compass)}.")
        if sign and side:
            raise ValidationError(f"Give a sign or the letter {side}, not both.")
        degrees = sum(float(part.replace(",", ".")) / 60**place for place, part in enumerate(parts))
        return round(-degrees if sign not in "+" or side == self._compass[1] else degrees, 7)


class TakesAPastedPair(forms.BaseForm):
    """A map copies both numbers at once, and they are pasted into the first box."""

    def full_clean(self) -> None:
        text = self.data.get("latitude", "").strip()[:LONGEST]
        if not ONE.fullmatch(text) and (pair := PAIR.fullmatch(text)):
            self.data = data = copy(self.data)
            data["latitude"], data["longitude"] = pair["latitude"], pair["longitude"]  # type: ignore[index]
        super().full_clean()
