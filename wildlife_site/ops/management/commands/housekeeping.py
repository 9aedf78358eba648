from typing import Any

from django.core.management.base import BaseCommand

from wildlife_site.ops import housekeeping


class Command(BaseCommand):
    help = "Do the periodic jobs, such as sending lost work again and backing up. `wildlife up` runs this."
    requires_system_checks = []  # they would load every page

    def handle(self, *args: Any, **options: Any) -> None:
        housekeeping.run()
