import json
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from redis import RedisError
from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

from clips.arguments import area_or_new
from wildlife_site.ops.processing.batch import Batch, PassedOver, find
from wildlife_site.ops.processing.reports import one_line
from wildlife_site.ops.supervisor import model_setup, startup, workers
from wildlife_site.ops.supervisor.programs import PIPELINE, programs_for
from wildlife_site.ops.supervisor.services import Services


class Command(BaseCommand):
    help = "Run videos, photos, zip files or folders through the pipeline and wait. They are left untouched."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--area", metavar="NAME", help="made if it is new (default: the first area)")
        parser.add_argument(
            "--camera", metavar="NAME", default="", help="default: by the folder's subfolders"
        )
        parser.add_argument("--json", dest="as_json", action="store_true", help="print the results as JSON")

    def handle(
        self, *args: Any, paths: list[Path], area: str | None, camera: str, as_json: bool, **options: Any
    ) -> None:
        items = list(find(paths, passed_over := PassedOver(self._note)))
        if any(not item.status for item in items):
            self._run(batch := Batch(items, area_or_new(area, self._note), camera, passed_over))
            items = batch.items
        elif not (items or passed_over.footage):
            self._note("No videos or photos were found.")

        reports = [item.report() for item in items]
        if as_json:
            self.stdout.write(json.dumps(reports, indent=2))
        else:
            for report in reports:
                files = filter(None, [*report["pictures"], report["video"]])
                self.stdout.write("\n  ".join([one_line(report), *files]))
        if failures := sum(report["status"] == "failed" for report in reports):
            raise CommandError(f"{failures} of {len(reports)} failed.")
        if passed_over.footage and not reports:
            raise CommandError("None of the footage could be taken.")

    def _run(self, batch: Batch) -> None:
        startup.require_programs()
        # With a bucket, the other machines' workers do it.
        if not settings.STORAGE:
            model_setup.require_models(PIPELINE)
        progress = Progress(console=Console(stderr=True), transient=True, speed_estimate_period=300)
        with Services() as services, progress:

            def keep_services_up() -> None:
                """Whoever was running them may stop before we are done."""
                if not (settings.STORAGE or services.started) and services.claim():
                    services.start(programs_for(PIPELINE))
                services.check()

            keep_services_up()
            for item in progress.track(batch.offered, description="Taking in"):
                batch.take(item)
            bar = progress.add_task("Processing", total=1)

            def tick(share: float, waiting_for: str) -> None:
                keep_services_up()
                doing = escape((waiting_for or _lacking())[:60]) or "Processing"
                progress.update(bar, completed=share, description=doing)

            batch.wait(tick)

    def _note(self, message: str) -> None:
        self.stderr.write(message, self.style.WARNING)


def _lacking() -> str:
    with suppress(RedisError):
        missing = set(workers.silent()) & set(PIPELINE) if settings.STORAGE else ()
        return f"Waiting for a worker: {', '.join(sorted(missing))}" if missing else ""
    return "Waiting for Redis"
