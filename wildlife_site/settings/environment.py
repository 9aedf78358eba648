"""Reads the `WILDLIFE_` variables, from the environment or from the home's `.env` file."""

from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

from wildlife_site import home

env = home.variables()


def env_path(name: str) -> Path | None:
    return Path(env[name]) if name in env else None


def env_number(name: str, default: int) -> int:
    if not (text := env.get(name, str(default)).strip()).isdecimal():
        raise ImproperlyConfigured(f"{name} is {text!r}. It must be a whole number.")
    return int(text)
