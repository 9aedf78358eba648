"""A place on a picture, as a page sends it."""

from typing import Any

from django import forms

from clips.editing.boxes import WHOLE_FRAME, Box

SMALLEST_SIDE = 0.001


class BoxField(forms.Field):
    """Its left, top, right and bottom, between commas. Left empty, it is the whole frame."""

    def to_python(self, value: Any) -> Box:
        if not value:
            return WHOLE_FRAME
        try:
            # A model's box may reach a little beyond the frame.
            edges = [float(edge) for edge in value.split(",")]
            box = Box(*edges).shared(WHOLE_FRAME).rounded()
            if all(-1 < edge < 2 for edge in edges) and min(box.width, box.height) >= SMALLEST_SIDE:
                return box
        except (TypeError, ValueError):
            pass
        raise forms.ValidationError("That is not a place on the picture.")
