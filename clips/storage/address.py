"""Reads WILDLIFE_STORAGE_URL."""

from dataclasses import dataclass, field
from urllib.parse import parse_qs, unquote, urlsplit

FORM = "https://KEY:SECRET@host/bucket, with any / ? or # in the secret written as %2F, %3F or %23"


@dataclass(frozen=True)
class BucketAddress:
    endpoint: str
    bucket: str
    prefix: str
    region: str
    key_id: str = field(repr=False)
    secret: str = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> "BucketAddress":
        """Raises ValueError, whose message never repeats the address."""
        try:
            parts = urlsplit(url)
            bucket, _, prefix = unquote(parts.path).strip("/").partition("/")
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and bucket
        except ValueError:
            is_valid = False
        if not (is_valid and parts.username and parts.password):
            raise ValueError(f"must look like {FORM}.")
        return cls(
            f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}",
            bucket,
            f"{prefix}/" if prefix else "",
            parse_qs(parts.query).get("region", ["us-east-1"])[0],
            unquote(parts.username),
            unquote(parts.password),
        )
