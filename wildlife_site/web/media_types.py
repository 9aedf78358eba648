"""The Content-Type of a file that we send, by its name."""

import mimetypes
from pathlib import PurePath

# Python may not know of WebP, and cannot tell that XML is a feed.
OUR_OWN = {".webp": "image/webp", ".xml": "application/atom+xml"}


def media_type(name: str) -> str:
    suffix = PurePath(name).suffix
    kind = OUR_OWN.get(suffix) or mimetypes.guess_type(f"file{suffix}")[0] or "application/octet-stream"
    return f"{kind}; charset=utf-8" if kind.startswith("text/") else kind
