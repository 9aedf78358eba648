"""Posts each event as JSON, signed as the Standard Webhooks specification says."""

import ssl
from typing import Any

import httpx
from django.utils import timezone
from standardwebhooks import Webhook as Signer

from clips.models import Event
from wildlife_site.delivery import messages
from wildlife_site.delivery.sender import TIMEOUT_S, EventSender, Undelivered


class WebhookSender(EventSender):
    def deliver(self, event: Event) -> None:
        self._post(messages.self_contained(event))

    def send_test(self) -> None:
        self._post(messages.for_a_test())

    def _post(self, message: messages.EventMessage) -> None:
        body, message_id, now = message.model_dump_json(), f"{message.id}-r{message.revision}", timezone.now()
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Signer(self.row.secret).sign(message_id, now, body),
        }
        request("POST", self.row.address, content=body, headers=headers)


def request(method: str, address: str, **options: Any) -> None:
    """Raises Undelivered unless it is answered with a 2xx. The answer is not read."""
    # The system's certificates, so that a home's own authority can be added.
    options |= {"timeout": TIMEOUT_S, "verify": ssl.create_default_context()}
    try:
        with httpx.stream(method, address, **options) as answer:
            if not answer.is_success:
                raise Undelivered(f"It answered with status {answer.status_code}.")
    except httpx.TimeoutException:
        raise Undelivered(f"It did not answer within {TIMEOUT_S} s.") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        why = str(error) if isinstance(error, httpx.ConnectError) else type(error).__name__
        raise Undelivered(f"It cannot be reached: {why}") from None
