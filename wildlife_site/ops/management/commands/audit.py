from argparse import ArgumentParser
from collections import Counter
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from rich.console import Console
from rich.progress import Progress

from clips.errors import Outage, in_words
from clips.sources.files import printable
from wildlife_site.ops.disk import audit

ABOUT_ORPHANS = (
    "An orphaned file is one that the records do not know, as is usual after a restore. "
    "To take in one from `originals` again, watch it to see which camera it is from, and copy it into that "
    "camera's folder of its area's inbox, so that it gets that camera's blurs. Keep the others: a clip "
    "whose original was deleted, or a film, may be the only copy."
)


class Command(BaseCommand):
    help = "Compare the library's files with its records. Exits 1 if any is missing, changed or orphaned."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--quick", action="store_true", help="compare sizes, and read no files")

    def handle(self, *args: Any, quick: bool, **options: Any) -> None:
        faults = Counter[str]()
        with Progress(console=Console(stderr=True), transient=True) as progress:
            bar = progress.add_task("Checking", total=0)
            try:
                for finding in audit.findings(
                    hashes=not quick,
                    on_checked=lambda done, total: progress.update(bar, completed=done, total=total),
                ):
                    faults[finding.fault] += 1
                    whose = f" (clip {finding.clip_id})" if finding.clip_id else ""
                    self.stdout.write(
                        f"{finding.fault}: {printable(finding.key)}{whose} {finding.detail}".strip()
                    )
            except (Outage, OSError) as error:
                raise CommandError(f"The audit could not finish. {in_words(error)}") from error
            checked = f"Files checked: {progress.tasks[0].completed:,.0f}."
        if faults["orphaned"]:
            self.stdout.write(ABOUT_ORPHANS)
        if faults:
            raise CommandError(f"{checked} {', '.join(f'{n:,} {fault}' for fault, n in faults.items())}.")
        self.stdout.write(f"{checked} Nothing is missing, changed or orphaned.")
