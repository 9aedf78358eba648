"""Django stores a request's whole body before it asks who sent it. This keeps it from doing so."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestAborted
from django.urls import reverse

UNREAD_BODY = "unread_body"
UPLOADS = {"PUT": "upload_file", "POST": "v1:upload_clip"}
TOO_LARGE = b'{"detail": "A request may have at most 2.5 MB."}'


class BodyGuard:
    """An upload's body is left on the wire for its view to read. Any other must be small."""

    def __init__(self, application: Any) -> None:
        self._application = application

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        if (name := UPLOADS.get(scope["method"])) and scope["path"] == reverse(name):
            await self._application(scope | {UNREAD_BODY: _chunks(receive)}, _as_if_empty(), send)
            return
        declared = int(dict(scope["headers"]).get(b"content-length", 0))
        received = 0

        async def receive_within_limit() -> dict[str, Any]:
            nonlocal received
            if declared <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
                    return message
            headers = [(b"content-type", b"application/json")]
            await send({"type": "http.response.start", "status": 413, "headers": headers})
            await send({"type": "http.response.body", "body": TOO_LARGE})
            return {"type": "http.disconnect"}

        await self._application(scope, receive_within_limit, send)


async def _chunks(receive: Any) -> AsyncIterator[bytes]:
    while (message := await receive())["type"] == "http.request":
        yield message.get("body", b"")
        if not message.get("more_body"):
            return
    raise RequestAborted


def _as_if_empty() -> Any:
    messages = asyncio.Queue[dict[str, Any]]()
    messages.put_nowait({"type": "http.request"})
    return messages.get
