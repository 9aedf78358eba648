"""Shows the whole pipeline at work: sample videos and photos go in, and a film and a report come out."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import urljoin

from django.conf import settings
from django.urls import reverse

from clips.models import Area, Clip
from species.exports import report_files
from species.reports.report import Report
from species.reports.scope import Scope
from species.sightings.never_aired import airable
from streaming.compilation.orders import Order
from streaming.compilation.service import make_compilation
from streaming.models import Compilation
from wildlife_site.ops.processing import demo_footage, demo_photos
from wildlife_site.ops.processing.batch import Batch, Item, PassedOver
from wildlife_site.ops.processing.reports import one_line

# A park in London. A place gives surer names, and the report its dawn and dusk.
GARDEN = {"name": "Garden", "latitude": 51.48, "longitude": 0.0, "time_zone": "Europe/London"}
FILM = Order(duration_s=24, best=True, title="The best of the demo")


def run(console: str, say: Callable[[str], None], look_after_services: Callable[[], None]) -> None:
    page, folder = urljoin(console, reverse("demo")), settings.HOME / "demo-footage"
    say(f"\nThe demo runs sample footage through the real models. Watch it at {page}")
    look_after_services()
    garden = Area.objects.default()
    if not garden.place:
        Area.objects.filter(pk=garden.pk).update(**GARDEN)
        garden.refresh_from_db()
    footage = _real_photos(folder, say)
    footage[garden] = demo_footage.write(folder, garden.zone, with_photos=not footage)

    batches = [
        Batch([Item(file, file.relative_to(folder)) for file in files], area, "", PassedOver(say))
        for area, files in footage.items()
    ]
    for batch in batches:
        for item in batch.offered:
            look_after_services()
            batch.take(item)
    counts_said: set[int] = set()

    def tick(share: float, waiting_for: str) -> None:
        look_after_services()
        if (left := Clip.objects.at_work().count()) and not left % 5 and left not in counts_said:
            counts_said.add(left)
            say(f"  {left} are still to be looked at.")

    for batch in batches:
        batch.wait(tick)
        for item in batch.items:
            item.source, item.status = Path(item.source.name), "" if item.sha256 else item.status
            say(f"  {one_line(item.report())}")
    if airable().exists():
        _make_film_and_report(say)
    say(f"\nThe demo is done. See what was kept, what was cut, and why:\n\n  {page}\n\nPress Ctrl-C to stop.")


def _real_photos(folder: Path, say: Callable[[str], None]) -> dict[Area, list[Path]]:
    try:
        photos = demo_photos.fetch(folder)
    except demo_photos.NotFetched as reason:
        say(f"There are no real trail-camera photos, as {reason}. The demo uses made-up footage instead.")
        return {}
    say(f"It has {len(photos)} real trail-camera photos, and some made-up videos. {demo_photos.CREDIT}")
    area, _ = Area.objects.get_or_create(name=demo_photos.AREA["name"], defaults=demo_photos.AREA)
    return {area: photos}


def _make_film_and_report(say: Callable[[str], None]) -> None:
    film = Compilation.objects.filter(order_json__title=FILM.title).first()
    film = film if film and Path(film.output).exists() else make_compilation(FILM)
    say(f"  A film of the best moments, {film.duration_s:.0f} s long: {film.output}")
    report = settings.HOME / "report.html"
    report.write_bytes(b"".join(report_files.as_page(Report(Scope()))))
    say(f"  A report of what visited: {report}")
