import threading
import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from clips.errors import Outage
from clips.storage import withdrawal
from streaming.standby import own
from wildlife_site.delivery.dispatcher import Dispatcher
from wildlife_site.ops import watchman
from wildlife_site.ops.loops import keep_doing


class Command(BaseCommand):
    help = "Deliver events, watch for trouble, withdraw files and pass on the standby video. `up` runs this."

    def handle(self, *args: Any, **options: Any) -> None:
        dispatcher = Dispatcher()
        watch_at = time.monotonic() + settings.BLIP_S  # the other services are starting too

        def watch() -> None:
            if dispatcher.is_the_one:
                if time.monotonic() > watch_at:
                    watchman.check_channel()
                    watchman.check_disk()
                with suppress(Outage):
                    own.hand_over()

        # Apart, so that storage that hangs does not cost the lease.
        threading.Thread(target=keep_doing, args=[watch, settings.SWEEP_S], daemon=True).start()
        threading.Thread(target=keep_doing, args=[withdrawal.Finisher().step], daemon=True).start()
        keep_doing(dispatcher.look, 2)
