"""Posts each event as JSON, signed as the Standard Webhooks specification says."""

from django.utils import timezone
from standardwebhooks import Webhook as Signer

from clips.models import Event
from wildlife_site.delivery import messages
from wildlife_site.delivery.requests import request
from wildlife_site.delivery.sender import EventSender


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
