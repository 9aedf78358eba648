from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path

from species.exports import FORMATS
from species.management.writing import WritingCommand
from species.reports.scope import BLURS, USUAL_BLUR, Scope

BLUR_HELP = "of coordinates (default: %(default)s)"


class Command(WritingCommand):
    help = "Write the sightings out. For camtrap-dp, the output is a folder unless it ends in .zip."
    formats = FORMATS

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("--blur", type=str.lower, choices=BLURS, default=USUAL_BLUR, help=BLUR_HELP)
        add("--names", action="store_true", help="of areas and cameras, even where places are blurred")
        add("--recorder", default="", metavar="NAME", help="darwin-core: your name")
        add(
            "--relative-to",
            type=lambda text: Path(text).resolve(),
            metavar="FOLDER",
            help="megadetector: only the videos from this folder, named as they are in it",
        )

    def stream(self, kind: str, scope: Scope) -> Iterator[bytes]:
        return FORMATS[kind].stream(scope)
