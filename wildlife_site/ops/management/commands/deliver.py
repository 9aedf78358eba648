from functools import partial
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from clips.coordination import loops
from clips.publishing import withdrawal
from highlights.posting import jobs as posting_jobs
from streaming.standby import own_video
from wildlife_site.delivery import watchdog
from wildlife_site.delivery.dispatcher import Dispatcher
from wildlife_site.ops.monitoring import daily_report, health
from wildlife_site.ops.monitoring.trouble import TroubleReporter
from wildlife_site.ops.supervisor import workers


class Command(BaseCommand):
    help = "Deliver events, post to YouTube, watch for trouble and withdraw files. `up` runs this."
    requires_system_checks = []  # they would load every page

    def handle(self, *args: Any, **options: Any) -> None:
        dispatcher = Dispatcher()
        reporter = TroubleReporter()

        def dispatch() -> None:
            dispatcher.step()
            workers.note_alive([workers.DELIVERY])

        def watch() -> None:
            reporter.report(found := health.assess(asks_the_bucket=True))
            daily_report.write_if_due(found)
            watchdog.note_checked()

        def if_ours(job: loops.Step) -> object:
            return dispatcher.holds_lease and job()

        # Apart, so that storage that hangs does not cost the lease.
        jobs = [(watch, settings.SELDOM_S / 6), (own_video.follow_setting, settings.OFTEN_S)]
        for job, every_s in [*jobs, *posting_jobs.with_intervals()]:
            loops.in_background(partial(if_ours, job), every_s)
        loops.in_background(withdrawal.BackgroundMover().step, settings.OFTEN_S)
        loops.repeat(dispatch, 2)
