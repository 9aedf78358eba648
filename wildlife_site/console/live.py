"""The websocket behind the live panels.

It reads the database, which is the record, rather than a channel layer. So no message can be lost, and it can
still say that Redis is down.
"""

import asyncio
import logging
import time
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from channels.security.websocket import AllowedHostsOriginValidator
from channels.sessions import CookieMiddleware
from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest, QueryDict

from wildlife_site.console import live_rows, panels
from wildlife_site.web.access import is_viewer

logger = logging.getLogger(__name__)

EVERY_S = 1.0
# With a huge backlog, it looks less often rather than take more than this share of a core.
SHARE_OF_TIME = 0.1
MOST_ROWS = 200


class LiveConsumer(AsyncJsonWebsocketConsumer):
    """`?panel=…&row=…` says what to follow. Each message maps those that have changed to their HTML."""

    _pushing: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        headers = dict(self.scope["headers"])
        # Another port of this machine is another site.
        is_own_page = urlsplit(headers.get(b"origin", b"")).netloc == headers.get(b"host")
        is_ours = self.scope["path"] == "/live" and is_own_page
        if not (is_ours and await database_sync_to_async(self._viewer)()):
            await self.close()
            return
        await self.accept()
        self._pushing = asyncio.create_task(self._push())

    async def disconnect(self, code: int) -> None:
        if self._pushing:
            self._pushing.cancel()

    async def _push(self) -> None:
        sent: dict[str, str] = {}
        take_snapshot = database_sync_to_async(self._snapshot, thread_sensitive=False)
        try:
            while True:
                began = time.monotonic()
                if (now := await take_snapshot()) is None:
                    break
                await self.send_json({name: html for name, html in now.items() if sent.get(name) != html})
                sent = now
                await asyncio.sleep(max(EVERY_S, min(10, (time.monotonic() - began) / SHARE_OF_TIME)))
        except OSError:  # the page has gone
            return
        except Exception:
            logger.exception("A live page has to reconnect")
        await self.close()

    def _snapshot(self) -> dict[str, str] | None:
        if (user := self._viewer()) is None:
            return None
        asked = QueryDict(self.scope["query_string"])
        names = [name for name in panels.PANELS if name in asked.getlist("panel")]
        rows = live_rows.render(asked.getlist("row")[:MOST_ROWS], user)
        return {name: str(panels.render(name, user)) for name in names} | rows

    def _viewer(self) -> Any:
        """Asked afresh each time, so that signing out or losing a right takes effect on an open socket."""
        request = HttpRequest()
        key = self.scope["cookies"].get(settings.SESSION_COOKIE_NAME)
        request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
        return user if is_viewer(user := get_user(request)) else None


websockets = AllowedHostsOriginValidator(CookieMiddleware(LiveConsumer.as_asgi()))
