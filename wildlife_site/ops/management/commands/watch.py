from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from clips.coordination import loops
from clips.sources.cards.watcher import CardWatcher
from clips.sources.inbox import Inboxes
from clips.sources.live.supervision import REPORT_S, CameraSupervisor
from wildlife_site.ops.supervisor import workers


class Command(BaseCommand):
    help = "Watch the inboxes, the card slots and the live cameras. `wildlife up` runs this."
    requires_system_checks = []  # they would load every page

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "folder", nargs="?", type=Path, help="also take in this folder, leaving it unchanged"
        )

    def handle(self, *args: Any, folder: Path | None, **options: Any) -> None:
        cameras = CameraSupervisor()

        def supervise_cameras() -> None:
            cameras.step()
            workers.note_alive([workers.SOURCES])

        # Each camera and inbox gets a thread from these, and the cards have one, as any of them may hang.
        supervising: loops.Steps = [(supervise_cameras, REPORT_S), (Inboxes(folder).step, settings.OFTEN_S)]
        cards = [] if settings.DEMO else [(CardWatcher([folder] if folder else []).look, settings.OFTEN_S)]
        loops.run_for_ever(supervising, cards)
