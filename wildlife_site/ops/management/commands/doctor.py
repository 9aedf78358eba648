from typing import Any

from django.core.management.base import BaseCommand, CommandError

from wildlife_site.logs import without_secrets
from wildlife_site.ops import doctor
from wildlife_site.ops.doctor.findings import Level


class Command(BaseCommand):
    help = "Check the programs, encoders, fonts, models, GPU, disk and services. Exits 1 if there is a fault."

    def handle(self, *args: Any, **options: Any) -> None:
        styles = {Level.OK: self.style.SUCCESS, Level.NOTE: self.style.WARNING, Level.FAULT: self.style.ERROR}
        faults = 0
        for subject, (level, text, remedy) in doctor.examine():
            self.stdout.write(f"{styles[level](f'{level:5}')}  {subject:8}  {without_secrets(text)}")
            if remedy:
                self.stdout.write(f"{'':17}→ {remedy}")
            faults += level == Level.FAULT
        if faults:
            raise CommandError(f"Faults: {faults}.")
