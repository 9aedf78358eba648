from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from clips.coordination import loops
from clips.publishing import withdrawal
from streaming.standby import own_video
from wildlife_site.delivery import watchdog
from wildlife_site.delivery.dispatcher import Dispatcher
from wildlife_site.ops.monitoring import daily_report, health
from wildlife_site.ops.monitoring.trouble import TroubleReporter
from wildlife_site.ops.supervisor import workers


class Command(BaseCommand):
    help = "Deliver events, watch for trouble, withdraw files and pass on the standby video. `up` runs this."

    def handle(self, *args: Any, **options: Any) -> None:
        dispatcher = Dispatcher()
        reporter = TroubleReporter()

        def dispatch() -> None:
            dispatcher.step()
            workers.note_alive([workers.DELIVERY])

        def watch() -> None:
            if dispatcher.holds_lease:
                reporter.report(found := health.assess(asks_the_bucket=True))
                daily_report.write_if_due(found)
                watchdog.note_checked()

        def follow_standby_setting() -> None:
            if dispatcher.holds_lease:
                own_video.follow_setting()

        # Apart, so that storage that hangs does not cost the lease.
        loops.in_background(watch, settings.RECOVERY_S)
        loops.in_background(follow_standby_setting, settings.RECOVERY_S)
        loops.in_background(withdrawal.BackgroundMover().step, 1)
        loops.repeat(dispatch, 2)
