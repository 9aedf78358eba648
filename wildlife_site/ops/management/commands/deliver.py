import time
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from wildlife_site.delivery.dispatcher import Dispatcher
from wildlife_site.ops import watchman
from wildlife_site.ops.loops import keep_doing


class Command(BaseCommand):
    help = "Deliver events to webhooks, MQTT brokers and notifications. `wildlife up` runs this."

    def handle(self, *args: Any, **options: Any) -> None:
        dispatcher = Dispatcher()
        watch_at = time.monotonic() + settings.BLIP_S  # the other services are starting too

        def step() -> None:
            nonlocal watch_at
            if dispatcher.look() and time.monotonic() > watch_at:
                watch_at = time.monotonic() + settings.SWEEP_S
                watchman.check_channel()
                watchman.check_disk()

        keep_doing(step)
