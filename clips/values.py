"""Dataclasses to JSON columns and back."""

from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

Value = TypeVar("Value")
_adapter = cache(TypeAdapter)


def to_json(value: object) -> Any:
    return _adapter(type(value)).dump_python(value, mode="json")


def from_json(kind: type[Value], data: Any) -> Value:
    return _adapter(kind).validate_python(data)
