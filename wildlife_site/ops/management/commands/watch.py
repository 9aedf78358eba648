import time
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand
from django.db import close_old_connections

from clips.sources.inbox import Watcher

POLL_S = 1.0


class Command(BaseCommand):
    help = "Watch every area's inbox. `wildlife up` runs this."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "folder", nargs="?", type=Path, help="also take in this folder, leaving it unchanged"
        )

    def handle(self, *args: Any, folder: Path | None, **options: Any) -> None:
        watcher = Watcher(folder)
        while True:
            close_old_connections()
            began = time.process_time()
            watcher.look()
            # A huge folder is looked at less often, rather than taking a core.
            time.sleep(min(30, max(POLL_S, 10 * (time.process_time() - began))))
