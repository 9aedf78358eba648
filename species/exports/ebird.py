"""eBird's Record Format, of confirmed birds. Each day at one place is one checklist."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from species.exports.tables import as_csv
from species.reports.report import Report
from species.reports.scope import CannotExport, Scope
from species.reports.visits import SEEN, Visit
from species.taxonomy import lists

RULES = (
    "eBird is for wild birds that you saw or heard in person. Its rules say not to enter anything from a "
    "trail, feeder or nest camera, and we found no exception for names that you have confirmed. So upload "
    "only the rows of birds that you also saw or heard there yourself."
)
# eBird goes by their order, and takes no heading.
COLUMNS = """
    name genus species number species_comments location latitude longitude date start_time state country
    protocol observers duration all_reported distance area comments
"""
MOST_TIMES = 10


def stream(scope: Scope) -> Iterator[bytes]:
    report = Report(replace(scope, confirmed=True))
    birds = {
        pk
        for pk, species in report.species.items()
        if species.scientific_name and lists.BIRD in lists.groups_above(species.name, species.scientific_name)
    }
    checklists = defaultdict(list)
    for visit in (visit for visit in report.visits if visit.species_id in birds):
        day = report.start_of(visit).date()
        checklists[report.camera_of(visit), report.position_of(visit), day].append(visit)
    if not checklists:  # the file has no heading, so it would have nothing in it at all
        raise CannotExport("There is nothing for eBird: you have confirmed no species of bird.")
    rows = (row for visits in checklists.values() for row in _checklist(visits, report))
    return as_csv(COLUMNS.split(), rows, heading=False)


def _checklist(visits: list[Visit], report: Report) -> Iterator[dict[str, object]]:
    scope, camera, position = report.scope, report.camera_of(visits[0]), report.position_of(visits[0])
    latitude, longitude = scope.blurred(position.place) or (None, None)
    start = report.start_of(visits[0])
    blurred = f" The place is blurred by up to {scope.uncertainty_m} m." if scope.uncertainty_m else ""
    for pk in dict.fromkeys(visit.species_id for visit in visits):
        species, own = report.species[pk], [visit for visit in visits if visit.species_id == pk]
        genus, _, epithet = _plain(species.scientific_name).partition(" ")
        times = (f"{visit.first.kind.capitalize()} at {report.start_of(visit):%H:%M}." for visit in own)
        yield {
            "name": _plain(species.name),
            "genus": genus,
            "species": epithet,
            # Two visits may be one bird. X says only that it was there.
            "number": max((visit.most_at_once for visit in own if visit.first.kind == SEEN), default="X"),
            "species_comments": " ".join(list(times)[:MOST_TIMES]),
            "location": _plain(f"{scope.name_of(camera.area)}: {scope.name_of(camera)}{position.suffix}"),
            "latitude": latitude,
            "longitude": longitude,
            "date": f"{start:%m/%d/%Y}",
            "start_time": f"{start:%H:%M}",
            "protocol": "Incidental",
            "observers": 1,
            "all_reported": "N",
            "comments": f"Recorded by a remote camera and identified by a person.{blurred}",
        }


def _plain(text: str) -> str:
    """eBird takes no quotation marks, which a comma would bring."""
    return re.sub(r'[",]', " ", text).strip()
