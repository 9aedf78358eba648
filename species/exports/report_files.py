"""The report as a spreadsheet, and as one page that holds its own pictures."""

import base64
import io
from collections.abc import Iterator
from contextlib import suppress

from django.template.loader import render_to_string
from django.utils import timezone
from PIL import Image

from clips.errors import Outage
from clips.storage import store
from species.exports.tables import as_excel_csv
from species.models import Sighting
from species.reports.report import Report, Row, Tally

COLUMNS = [
    *("camera", "name", "scientific_name", "visits", "most_at_once", "camera_days", "visits_per_100_days"),
    *("first", "last", "named_by_machine", "heard_visits", "heard_visits_per_100_days", "heard_first"),
    *("heard_last", "heard_named_by_machine", "inferred_days", "all_camera_days", "area"),
]
PICTURE_PX = 640


def as_spreadsheet(report: Report) -> Iterator[bytes]:
    total = {"all_camera_days": round(report.totals["days"], 2)}
    return as_excel_csv(COLUMNS, (_cells(row) | total for row in report.rows))


def as_page(report: Report) -> Iterator[bytes]:
    pictures = [(total, _inline(total.best) if total.best else "") for total in report.visitors]
    context = {"report": report, "pictures": pictures, "today": timezone.localdate()}
    return iter([render_to_string("report/page.html", context).encode()])


def _cells(row: Row) -> dict[str, object]:
    effort = row.seen.effort
    return {
        "camera": row.camera.name,
        "name": row.name,
        "scientific_name": row.species.scientific_name,
        "most_at_once": row.seen.most_at_once,
        "camera_days": round(effort.days, 2),
        "inferred_days": round(effort.inferred_days, 2),
        "area": row.camera.area.name,
        **_counts(row.seen),
        **{f"heard_{name}": value for name, value in _counts(row.heard).items()},
    }


def _counts(tally: Tally) -> dict[str, object]:
    return {
        "visits": len(tally),
        "visits_per_100_days": tally.per_100_days and round(tally.per_100_days, 2),
        "first": tally.first,
        "last": tally.last,
        "named_by_machine": tally.by_machine,
    }


def _inline(sighting: Sighting) -> str:
    """Empty if its clip has just been withdrawn."""
    with (
        suppress(FileNotFoundError, Outage),
        store.local_copy(sighting.picture_keys[0]) as path,
        Image.open(path) as picture,
    ):
        picture.thumbnail((PICTURE_PX, PICTURE_PX))
        picture.save(jpeg := io.BytesIO(), "JPEG", quality=82)
        return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
    return ""
