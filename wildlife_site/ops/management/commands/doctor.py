from collections.abc import Callable, Iterator
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError

from wildlife_site.logs import without_secrets
from wildlife_site.ops.doctor import Finding, Level, fault, machine, note, services

Check = Callable[[], Iterator[Finding]]
CHECKS: dict[str, Check] = {
    "Programs": machine.programs,
    "Database": services.database,
    "Encoders": machine.encoders,
    "GPU": machine.gpu,
    "Fonts": machine.fonts,
    "Models": machine.models,
    "Disk": services.disk,
    "Health": services.running,
}


class Command(BaseCommand):
    help = "Check the programs, encoders, fonts, models, GPU, disk and services. Exits 1 if there is a fault."

    def handle(self, *args: Any, **options: Any) -> None:
        styles = {Level.OK: self.style.SUCCESS, Level.NOTE: self.style.WARNING, Level.FAULT: self.style.ERROR}
        faults = 0
        for subject, check in CHECKS.items():
            for level, text, remedy in _findings_of(check):
                self.stdout.write(f"{styles[level](f'{level:5}')}  {subject:8}  {without_secrets(text)}")
                if remedy:
                    self.stdout.write(f"{'':17}→ {remedy}")
                faults += level == Level.FAULT
        if faults:
            raise CommandError(f"Faults: {faults}.")


def _findings_of(check: Check) -> Iterator[Finding]:
    try:
        yield from check()
    except DatabaseError:
        yield note("The rest of this check needs the database.", "Mend that first.")
    except Exception as error:
        yield fault(
            f"It could not be checked: {' '.join(str(error).split())}", "Mend the faults above first."
        )
