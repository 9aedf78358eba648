"""The websocket that carries events. Each connection reads the outbox with a cursor of its own."""

import asyncio
import logging
from collections import Counter
from contextlib import suppress
from functools import partial

import pydantic
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.db import DatabaseError, InterfaceError
from django.http import QueryDict
from ninja.errors import HttpError

from clips.errors import Outage
from species.taxonomy.lists import ListError
from wildlife_site.api import tokens
from wildlife_site.api.auth import count_request
from wildlife_site.api.endpoints.events import EventFilter
from wildlife_site.api.models import Token
from wildlife_site.api.schemas import refuse_unknown_parameters
from wildlife_site.delivery import messages
from wildlife_site.delivery.models import latest_event_id

logger = logging.getLogger(__name__)

POLL_S = 0.5
SOCKETS_A_TOKEN = 20
BAD_REQUEST, REVOKED = 4400, 4401
LONGEST_REASON_BYTES = 120
_in_thread = partial(database_sync_to_async, thread_sensitive=False)


class EventConsumer(AsyncWebsocketConsumer):
    """No cookie counts here, so another site's page can open nothing."""

    open_sockets = Counter[int]()
    _pushing: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        if (token := await _in_thread(self._token)()) is None:
            await self.close()
            return
        try:
            await _in_thread(self._subscribe)(token)
        except HttpError as error:  # accepted first, so that the client can be told why
            await self.accept()
            await self.close(BAD_REQUEST, str(error).encode()[:LONGEST_REASON_BYTES].decode(errors="ignore"))
            return
        await self.accept()
        self.open_sockets[token.pk] += 1
        self._pushing = asyncio.create_task(self._push())
        self._pushing.add_done_callback(lambda _: self.open_sockets.subtract([token.pk]))

    async def disconnect(self, code: int) -> None:
        if self._pushing:
            self._pushing.cancel()

    def _token(self) -> Token | None:
        token = tokens.in_header(dict(self.scope["headers"]).get(b"authorization", b"").decode("latin-1"))
        return token if token and Token.Scope.READ in token.scopes else None

    def _subscribe(self, token: Token) -> None:
        count_request(token)
        if self.open_sockets[token.pk] >= SOCKETS_A_TOKEN:
            raise HttpError(429, f"A token may have {SOCKETS_A_TOKEN} websockets open.")
        query = QueryDict(self.scope["query_string"])
        refuse_unknown_parameters(query, EventFilter)
        try:
            asked = EventFilter.model_validate(dict(query.lists()) | {"after": query.get("after")})
            self._filter = asked.within(token)
        except pydantic.ValidationError as error:
            raise HttpError(422, "{loc[0]}: {msg}".format(**error.errors()[0])) from error
        except ListError as error:
            raise HttpError(400, f"species: {error.about_one_name()}") from error
        self._cursor = latest_event_id() if asked.after is None else asked.after

    async def _push(self) -> None:
        try:
            while True:
                text, cursor = "", self._cursor
                with suppress(Outage, DatabaseError, InterfaceError):
                    text, cursor = await _in_thread(self._next)()
                if text:
                    # This waits for a slow client, so each event meets the policy only when its turn comes.
                    await self.send(text)
                await asyncio.sleep(0 if cursor != self._cursor else POLL_S)
                self._cursor = cursor
        except PermissionError:
            await self.close(REVOKED, "The token is no longer valid.")
        except OSError:  # the client has gone
            pass
        except Exception:
            logger.exception("An event socket has to reconnect")
            await self.close()

    def _next(self) -> tuple[str, int]:
        if self._token() is None:
            raise PermissionError
        events, cursor = self._filter.after(self._cursor)
        if not events:
            return "", cursor
        return messages.self_contained(events[0]).model_dump_json(), events[0].pk
