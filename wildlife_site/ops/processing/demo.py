"""Shows the whole pipeline at work: made-up videos and photos go in, and a film and a report come out."""

from collections.abc import Callable
from pathlib import Path

from django.conf import settings

from clips.models import Area
from species.exports import report_files
from species.reports.report import Report
from species.reports.scope import Scope
from species.sightings.never_aired import airable
from streaming.compilation.orders import Order
from streaming.compilation.service import make_compilation
from streaming.models import Compilation
from wildlife_site.ops.processing import demo_footage
from wildlife_site.ops.processing.batch import Batch, Item, PassedOver
from wildlife_site.ops.processing.reports import one_line

# A park in London. A place gives surer names, and the report its dawn and dusk.
GARDEN = {"name": "Garden", "latitude": 51.48, "longitude": 0.0, "time_zone": "Europe/London"}
FILM = Order(duration_s=24, best=True, title="A week in the garden")


def run(console: str, say: Callable[[str], None], check_services: Callable[[], None]) -> None:
    say("\nMaking videos and photos from sample pictures, and running them through the real models...")
    area, folder = Area.objects.default(), settings.HOME / "demo-footage"
    if not area.place:
        Area.objects.filter(pk=area.pk).update(**GARDEN)
        area.refresh_from_db()
    files = demo_footage.write(folder, area.zone)
    batch = Batch([Item(file, file.relative_to(folder)) for file in files], area, "", PassedOver(say))
    for item in batch.offered:
        batch.take(item)
    batch.wait(lambda share, waiting_for: check_services())
    for item in batch.items:
        item.source, item.status = Path(item.source.name), "" if item.sha256 else item.status
        say(f"  {one_line(item.report())}")

    if airable().exists():
        film = Compilation.objects.filter(order_json__title=FILM.title).first()
        film = film if film and Path(film.output).exists() else make_compilation(FILM)
        say(f"  A film of the best moments, {film.duration_s:.0f} s long: {film.output}")
        report = settings.HOME / "report.html"
        report.write_bytes(b"".join(report_files.as_page(Report(Scope()))))
        say(f"  A report of what visited: {report}")
    say("The demo is done. Look around in the console, and press Ctrl-C to stop.")
