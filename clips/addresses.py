from collections.abc import Collection
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError

WEB_SCHEMES = ("http", "https")


def is_address(text: str, schemes: Collection[str], *, with_path: bool = False) -> bool:
    """Whether this is the address of a host on the network."""
    try:
        parts = urlsplit(text)
        is_whole = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        return False
    has_path = bool(parts.path.strip("/"))
    return bool(is_whole) and (has_path or not with_path) and " " not in text and text.isprintable()


def is_same_host(address: str, other: str) -> bool:
    """A stored key or password goes on to a new address only if this holds, whatever its port or path."""
    try:
        return urlsplit(address).hostname == urlsplit(other).hostname
    except ValueError:
        return False


def validate_address(text: str, schemes: Collection[str], example: str, *, with_path: bool = False) -> None:
    """The message never repeats the address, which may hold a password or a stream key."""
    if not is_address(text, schemes, with_path=with_path):
        raise ValidationError(f"The address must look like {example}.")
