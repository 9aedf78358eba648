from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from clips.errors import in_words
from clips.inference import cache, choice
from clips.inference.catalogue import Kind
from species.naming.sight import prepare_shipped_names


class Command(BaseCommand):
    help = "Download, convert and try out the models, and list the ones in use."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "kinds", nargs="*", type=Kind, metavar="KIND", help=f"only these of: {', '.join(Kind)}"
        )
        parser.add_argument(
            "--retry", action="store_true", help="try again for first choices in place of simpler models"
        )
        parser.add_argument(
            "--repair", action="store_true", help="check, convert and try the chosen models again"
        )

    def handle(self, *args: Any, kinds: list[Kind], retry: bool, repair: bool, **options: Any) -> None:
        if not all(map(choice.chosen, kinds or Kind)):
            self._say("Models that are not yet in the cache will be downloaded: up to 4 GB.")
        try:
            for kind in kinds or Kind:
                if repair and (spec := choice.chosen(kind)):
                    cache.prepare(spec, again=True)
                choice.choose(kind, self._say, retry=retry)
                if kind == Kind.SIGHT:
                    prepare_shipped_names()
        except Exception as error:
            self._say(in_words(error))  # as the last line, which `up` shows on the console
            raise CommandError("The set-up has failed. Add --traceback to see where.") from error
        for row in choice.in_use():
            stand_in = ", a simpler model" if row.spec.stand_in else ""
            self.stdout.write(f"{row.job}: {row.spec.title}{stand_in}. Licence: {row.spec.licence}")

    def _say(self, line: str) -> None:
        """At once, even into a log, since each step takes minutes."""
        self.stdout.write(line)
        self.stdout.flush()
