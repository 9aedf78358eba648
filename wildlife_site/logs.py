"""The form of a log line, and what must not be in one."""

import logging
import re

from clips.pipeline.log_context import current_clip

LOGIN = re.compile(r"(?<=://)[^\s/]*@")
STREAM_KEY = re.compile(r"(rtmps?://[^\s/]+)/[^\s'\"]+")
TOKEN = re.compile(r"\b(wl_|whsec_|ya29\.|1//|GOCSPX-|upload_id=)[\w+/=.-]{20,}")


def without_secrets(text: str) -> str:
    """Our own messages hold none. This is for other libraries'."""
    return TOKEN.sub("[secret]", STREAM_KEY.sub(r"\1/[secret]", LOGIN.sub("[secret]@", text)))


class Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s%(clip)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        record.clip = f" clip={clip_id}" if (clip_id := current_clip.get()) else ""
        return without_secrets(super().format(record))
