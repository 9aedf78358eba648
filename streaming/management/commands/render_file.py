import signal
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from rich.console import Console
from rich.progress import Progress

from clips.arguments import day_or_moment, duration, existing_area
from clips.errors import BadFootage, Outage
from clips.media.runner import FfmpegError
from clips.models import Clip
from clips.publishing import policy
from clips.sources.files import printable
from streaming.compilation.chapters import FEWEST_CHAPTERS
from streaming.compilation.files import chapters_path
from streaming.compilation.orders import LONGEST_TITLE, CannotCompile, Order
from streaming.compilation.selection import SOURCES
from streaming.compilation.service import make_compilation
from streaming.models import Compilation, SideFile

PASSED_ON = ("output", "overwrite", "source", "since", "until", "captions", "include_used")


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


class Command(BaseCommand):
    help = "Make one 1080p30 video with chapters: of whole clips as they arrived, or of the best moments."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--best", action="store_true", help="a film of the best moments")
        add("--title", default="", metavar="TEXT", help="for the film's opening and its file's name")
        add("--species", action="append", metavar="NAME", help="a species or group; it can be repeated")
        add("--duration", type=duration, help="such as 90s, 2m or 1h30m (default: 1h, or 5m with --best)")
        add("--output", type=Path, help="default: the title or the date, under compilations/")
        add("--overwrite", action="store_true", help="replace the output if it exists")
        add("--source", choices=SOURCES, default="all", help="archive: aired; ready: not yet aired")
        add("--area", metavar="NAME")
        add("--since", type=day_or_moment, metavar="DATE", help="recorded on or after this")
        add("--until", type=day_or_moment, metavar="DATE", help="recorded on or before this")
        add("--no-captions", dest="captions", action="store_false")
        add("--include-used", action="store_true", help="also take clips that are in a film already")
        add_either = parser.add_mutually_exclusive_group().add_argument
        add_either("--keep-used", action="store_true", help="leave the clips free for the next film")
        add_either(
            "--move-used", action="store_true", help="leave the clips out of later films (the default)"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        area = existing_area(options["area"])
        if options["title"] and not options["best"]:
            raise CommandError("Only a film of the best moments has a title. Add --best.")
        order = Order(
            duration_s=options["duration"] or (300 if options["best"] else 3600),
            best=options["best"],
            title=printable(options["title"])[:LONGEST_TITLE],
            species="\n".join(options["species"] or ()),
            area_id=area.pk if area else None,
            mark_used=not options["keep_used"],
            **{name: options[name] for name in PASSED_ON},
        )
        processing = Clip.objects.filter(status=Clip.Status.PROCESSING)
        if busy := processing.exclude(pk__in=policy.publishable()).count():
            self.stderr.write(f"Clips still being processed, and so left out: {busy}.", self.style.WARNING)

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with Progress(console=Console(stderr=True), transient=True) as progress:
                bar = progress.add_task("Rendering", total=1)
                made = make_compilation(order, lambda share: progress.update(bar, completed=share))
        except CannotCompile as error:
            advice = f"{str(error).rstrip('.')} ({error.option})."
            raise CommandError(advice if error.option else error) from error
        except (BadFootage, FfmpegError, Outage, OSError) as error:
            raise CommandError(error) from error

        for line in _report(made, order):
            self.stdout.write(line)


def _report(made: Compilation, order: Order) -> Iterator[str]:
    yield f"Made {made.output}: {clock(made.duration_s)}, from {made.shown_clips.count()} clip(s)."
    yield f"Chapters: {chapters_path(Path(made.output))}"
    if order.best:
        yield f"Thumbnail: {Path(made.output).with_suffix(SideFile.Suffix.THUMBNAIL)}"
    if made.left_out_s >= 1 and order.mark_used:
        yield f"The last clip was cut {clock(made.left_out_s)} short to end on time, so it stays unused."
    if len(made.chapters.splitlines()) < FEWEST_CHAPTERS:
        yield f"YouTube shows chapters only when there are {FEWEST_CHAPTERS} or more."
    if made.short_of_s:
        yield f"There was too little footage for the {clock(order.duration_s)} that you asked for."
