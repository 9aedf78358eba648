import sys
import tempfile
import zipfile
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from clips.arguments import day_or_moment, existing_area
from clips.errors import in_words
from clips.models import Clip
from species.exports import FORMATS
from species.exports.scope import BLURS, USUAL_BLUR, CannotExport, Scope


class Command(BaseCommand):
    help = "Write the sightings out for a spreadsheet, for science, or for Timelapse and AddaxAI."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--format", dest="kind", type=str.lower, choices=FORMATS, required=True)
        parser.add_argument(
            "--output",
            type=Path,
            required=True,
            metavar="PATH",
            help="- for standard output; for camtrap-dp, a .zip or a folder",
        )
        parser.add_argument("--overwrite", action="store_true", help="replace the output if it exists")
        parser.add_argument("--area", metavar="NAME")
        parser.add_argument("--since", type=day_or_moment, metavar="DATE", help="recorded on or after this")
        parser.add_argument("--until", type=day_or_moment, metavar="DATE", help="recorded on or before this")
        parser.add_argument(
            "--blur",
            type=str.lower,
            choices=BLURS,
            default=USUAL_BLUR,
            help="of coordinates (default: %(default)s)",
        )
        parser.add_argument(
            "--relative-to",
            type=Path,
            metavar="FOLDER",
            help="megadetector: only the videos from this folder, named as they are in it",
        )

    def handle(
        self, *args: Any, kind: str, output: Path, overwrite: bool, area: str | None, **options: Any
    ) -> None:
        folder = options["relative_to"] and options["relative_to"].resolve()
        try:
            scope = Scope(existing_area(area), options["since"], options["until"], options["blur"], folder)
            chunks = FORMATS[kind].stream(scope)
            if output == Path("-"):
                sys.stdout.buffer.writelines(chunks)
                return
            _save(
                chunks,
                output,
                unzip=kind == "camtrap-dp" and output.suffix.lower() != ".zip",
                overwrite=overwrite,
            )
        except CannotExport as error:
            raise CommandError(error) from error
        except OSError as error:
            raise CommandError(f"{output} cannot be written: {in_words(error)}") from error
        if (
            waiting := scope.all_clips()
            .filter(status=Clip.Status.PROCESSING, edit_list_json__isnull=True)
            .count()
        ):
            self.stderr.write(
                f"Clips still being processed, and so left out: {waiting:,}.", self.style.WARNING
            )
        self.stdout.write(
            f"Wrote {output}." + " No footage matches, so it is empty." * (not scope.all_clips().exists())
        )


def _save(chunks: Iterator[bytes], output: Path, *, unzip: bool, overwrite: bool) -> None:
    """Nothing is replaced until all is written."""
    _refuse_to_replace(output / "datapackage.json" if unzip else output, overwrite)
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=".exporting-") as folder:
        with Path(folder, "export").open("wb") as file:
            file.writelines(chunks)
        if not unzip:
            Path(file.name).replace(output)
            return
        with zipfile.ZipFile(file.name) as archive:
            for name in archive.namelist():
                _refuse_to_replace(output / name, overwrite)
            archive.extractall(output)


def _refuse_to_replace(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise CannotExport(f"{path} is a folder. Give the name of a file.")
    if path.exists() and not overwrite:
        raise CannotExport(f"{path} exists. Choose another name, or add --overwrite.")
