"""Dataclasses to JSON columns and back."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

Value = TypeVar("Value")
_adapter: Callable[[Any], TypeAdapter] = cache(TypeAdapter)


def to_json(value: object) -> Any:
    return _adapter(type(value)).dump_python(value, mode="json")


def from_json(kind: type[Value], data: Any) -> Value:
    return _adapter(kind).validate_python(data)
