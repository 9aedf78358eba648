"""Finds clips by words and by what their published pictures show."""
