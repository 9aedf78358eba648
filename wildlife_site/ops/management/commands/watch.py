import threading
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from clips.sources.cards.watcher import CardWatcher
from clips.sources.inbox import Watcher
from clips.sources.live.owner import REPORT_S, Keeper
from wildlife_site.ops.loops import keep_doing


class Command(BaseCommand):
    help = "Watch the inboxes, the card slots and the live cameras. `wildlife up` runs this."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "folder", nargs="?", type=Path, help="also take in this folder, leaving it unchanged"
        )

    def handle(self, *args: Any, folder: Path | None, **options: Any) -> None:
        # A thread each, so that a hung share or card holds up nothing else.
        threading.Thread(target=keep_doing, args=[Watcher(folder).look], daemon=True).start()
        if not settings.DEMO:
            cards = CardWatcher([folder] if folder else [])
            threading.Thread(target=keep_doing, args=[cards.look], daemon=True).start()
        keep_doing(Keeper().look, REPORT_S)
