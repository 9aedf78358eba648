from typing import Any, Self

from django.db import models


class SingleRow(models.Model):
    """A table that has at most one row, such as a set of settings."""

    class Meta:
        abstract = True

    @classmethod
    def load(cls) -> Self:
        """With the defaults, and unsaved, if there is none yet."""
        return cls._default_manager.first() or cls(pk=1)

    @classmethod
    def change(cls, **fields: Any) -> None:
        """Saves only these fields, as the console and the services both write to the row."""
        if not cls._default_manager.update(**fields):
            cls._default_manager.update_or_create(pk=1, defaults=fields)
