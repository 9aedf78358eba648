import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from clips.coordination import loops
from clips.errors import Outage
from clips.publishing import withdrawal
from streaming.standby import own_video
from wildlife_site.delivery.dispatcher import Dispatcher
from wildlife_site.ops.monitoring import trouble


class Command(BaseCommand):
    help = "Deliver events, watch for trouble, withdraw files and pass on the standby video. `up` runs this."

    def handle(self, *args: Any, **options: Any) -> None:
        dispatcher = Dispatcher()
        watch_at = time.monotonic() + settings.BLIP_S  # the other services are starting too

        def watch() -> None:
            if dispatcher.holds_lease:
                if time.monotonic() > watch_at:
                    trouble.check_channel()
                    trouble.check_disk()
                with suppress(Outage):
                    own_video.follow_setting()

        # Apart, so that storage that hangs does not cost the lease.
        loops.in_background(watch, settings.RECOVERY_S)
        loops.in_background(withdrawal.BackgroundMover().step, 1)
        loops.repeat(dispatcher.step, 2)
