"""Sends logged errors to Sentry, if there is a DSN. Only what is listed here leaves the machine."""

import re
from importlib.metadata import version
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from clips.pipeline.log_context import current_clip
from wildlife_site.logs import without_secrets

KEPT = {"event_id", "timestamp", "level", "logger", "platform", "release", "sdk", "server_name", "exception"}
ADDRESS = re.compile(r"\b[a-z][\w+.-]*://\S+")
# Names of files can say where a camera is, and who lives there.
MEDIA = re.compile(r"(?i)[^'\"\n:]*\.(mp4|mov|mkv|avi|mts|m2ts|asf|jpe?g|wav|flac|ogg|mp3|pcm|zip|srt|vtt)\b")
BYTES = re.compile(r"\bb(['\"]).{40,}")


def start() -> None:
    import sentry_sdk
    from sentry_sdk.integrations import atexit, dedupe, excepthook, logging
    from sentry_sdk.utils import BadDsn

    try:
        sentry_sdk.init(
            settings.SENTRY_DSN,
            release=version("wildlife-pipeline"),
            before_send=scrubbed,
            data_collection={"stack_frame_variables": False},
            auto_session_tracking=False,
            # The others would add requests, command lines and queries.
            default_integrations=False,
            auto_enabling_integrations=False,
            integrations=[
                logging.LoggingIntegration(level=None, event_level=40),
                excepthook.ExcepthookIntegration(),
                dedupe.DedupeIntegration(),
                atexit.AtexitIntegration(lambda pending, timeout: None),
            ],
        )
    except BadDsn:
        raise ImproperlyConfigured("WILDLIFE_SENTRY_DSN must look like https://key@host/project.") from None


def scrubbed(event: Any, hint: Any) -> Any:
    kept = {name: event[name] for name in KEPT & event.keys()}
    if message := event.get("logentry", {}).get("message"):  # its template, without what was put in it
        kept["logentry"] = {"message": _scrub(message)}
    for error in kept.get("exception", {}).get("values", ()):
        error["value"] = _scrub(error.get("value") or "")
    return kept | {"tags": {"clip": clip_id} if (clip_id := current_clip.get()) else {}}


def _scrub(text: str) -> str:
    text = ADDRESS.sub("[address]", without_secrets(BYTES.sub("[bytes]", text[:1000])))
    return MEDIA.sub("[file]", text)
