"""Keeps a thread for each subscriber, so that one that stalls holds up nobody."""

import logging
import threading
from contextlib import closing, suppress
from typing import Any

from django.db import DatabaseError, InterfaceError, connection

from clips.errors import Outage
from clips.leases import Claim
from species.lists import ListError
from wildlife_site.delivery.courier import Courier, Undelivered
from wildlife_site.delivery.models import SUBSCRIBERS, Broker, Notifier, Subscriber, Webhook
from wildlife_site.delivery.mqtt import MqttCourier
from wildlife_site.delivery.notifications import NotificationCourier
from wildlife_site.delivery.webhooks import WebhookCourier

logger = logging.getLogger(__name__)

COURIERS: dict[type, Any] = {Webhook: WebhookCourier, Broker: MqttCourier, Notifier: NotificationCourier}
POLL_S = 0.5
# A notification service may take many tries amiss, and a broker at home will not.
LONGEST_WAIT_S = {Webhook: 60, Broker: 10, Notifier: 600}


def courier_for(row: Subscriber) -> Courier:
    return COURIERS[type(row)](row)


class Dispatcher:
    """Only one, among all machines, has couriers out."""

    def __init__(self) -> None:
        self._claim = Claim("delivery")
        self._rounds: dict[Subscriber, Round] = {}
        self.is_the_one = False

    def look(self) -> None:
        self.is_the_one = is_ours = self._claim.renew()
        for row, one in list(self._rounds.items()):
            if not one.is_alive():
                del self._rounds[row]
        wanted = (
            [row for model in SUBSCRIBERS for row in model.objects.filter(enabled=True)] if is_ours else []
        )
        edits: dict[Subscriber, object] = {row: row.edited_at for row in wanted}
        for row, one in self._rounds.items():
            if edits.get(row) != row.edited_at:
                one.ended.set()
        for row in wanted:
            if row not in self._rounds:
                self._rounds[row] = Round(row)
                self._rounds[row].start()


class Round(threading.Thread):
    def __init__(self, row: Subscriber) -> None:
        super().__init__(daemon=True, name=f"courier {row.pk}")
        self._row, self.ended = row, threading.Event()

    def run(self) -> None:
        failures = 0
        with closing(connection), closing(courier_for(self._row)) as courier:
            while not self.ended.is_set():
                try:
                    wait_s, failures = 0 if courier.step() else POLL_S, 0
                except Exception as error:
                    wait_s, failures = (
                        min(2**failures, LONGEST_WAIT_S[type(self._row)]),
                        min(failures + 1, 10),
                    )
                    courier.close()
                    self._report(error)
                self.ended.wait(wait_s)

    def _report(self, error: Exception) -> None:
        connection.close()
        is_expected = isinstance(error, Undelivered | Outage | ListError)
        # Another library's message may hold the address.
        trouble = str(error) if is_expected else f"It could not be sent ({type(error).__name__})."
        with suppress(DatabaseError, InterfaceError):
            if trouble != self._row.error:
                logger.warning("%s %s: %s", type(self._row).__name__, self._row.pk, trouble)
                self._row.note(error=trouble)
