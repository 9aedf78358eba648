import json
import time
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

import numpy as np
from django.core.management.base import BaseCommand, CommandError
from redis import RedisError

from clips.arguments import existing_area
from clips.errors import Outage
from clips.inference.catalogue import ModelSpec
from clips.models import Clip
from clips.publishing import policy
from species.search import daylight, finding, indexing, texts
from wildlife_site.ops.supervisor import workers

# The longest that one search spends on pictures which have no vectors yet, alone and beside a worker.
ALONE_S, BESIDE_A_WORKER_S = 120, 10


class Command(BaseCommand):
    help = "Find published clips by species, camera, note, file name or a description. The best come first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("words", nargs="+", metavar="WORDS", help="such as: fox by the fence")
        parser.add_argument("--area", metavar="NAME", help="only this area's clips")
        parser.add_argument(
            "--light", choices=("day", "night"), help="only those recorded by day, or at night"
        )
        parser.add_argument(
            "--limit", type=int, default=50, metavar="N", help="the most to list (default 50)"
        )
        parser.add_argument("--json", action="store_true", help="print a list of objects")

    def handle(self, *args: Any, **options: Any) -> None:
        text = " ".join(options["words"]).strip()
        if not (0 < len(text) <= finding.LONGEST_TEXT and " ".join(text.split()).isprintable()):
            raise CommandError(f"Give some words to search for, of at most {finding.LONGEST_TEXT} letters.")
        if not 0 < options["limit"] <= 10_000:
            raise CommandError("--limit must be from 1 to 10000.")
        clips = policy.publishable()
        if area := existing_area(options["area"]):
            clips = clips.filter(area=area)
        if options["light"]:
            clips = clips.filter(daylight.recorded_by(options["light"]))
        found = finding.find(text, clips, most=options["limit"], with_notes=True, source=self._vector_of)
        if found.notice:
            self._say(found.notice)

        by_id = Clip.objects.select_related("area", "camera").in_bulk(found.clip_ids)
        rows = [_row(by_id[pk], found.match_of(pk)) for pk in found.clip_ids]
        if options["json"]:
            self.stdout.write(json.dumps(rows, indent=2))
            return
        for row in rows:
            names, when = ", ".join(row["species"]) or "-", row["recorded_at"][:16].replace("T", " ")
            remark = "  (looks like it)" if row["match"] == "description" else ""
            self.stdout.write(f"{row['clip']:>6}  {when}  {row['camera']}  {names}  {row['name']}{remark}")
        if not rows:
            self._say("Nothing was found.")

    def _vector_of(self, spec: ModelSpec, text: str) -> np.ndarray | None:
        """With no services running, this process does their part."""
        self._make_missing_vectors(BESIDE_A_WORKER_S if _is_running("gpu") else ALONE_S)
        if _is_running(workers.HOUSEKEEPING):
            return texts.from_housekeeping(spec, text, texts.ASKED_FOR_S)
        with texts.reading(spec) as read:
            return read(text)

    def _make_missing_vectors(self, within_s: float) -> None:
        """`wildlife process` ends without waiting for them."""
        if count := indexing.missing().count():
            self._say(f"Looking at the pictures of new clips first: {count:,}.")
            until = time.monotonic() + within_s
            with suppress(Outage):  # the search then says that some are left
                for _ in indexing.make_missing():
                    if time.monotonic() > until:
                        break

    def _say(self, text: str) -> None:
        self.stderr.write(text, self.style.WARNING)


def _is_running(service: str) -> bool:
    with suppress(RedisError):
        return not workers.silent([service])
    return False


def _row(clip: Clip, match: str) -> dict[str, Any]:
    names = (sighting.name for sighting in clip.sightings.current().select_related("species"))
    return {
        "clip": clip.pk,
        "match": match,
        "name": clip.name,
        "area": clip.area.name,
        "camera": clip.camera.name,
        "recorded_at": clip.local_time.isoformat(),
        "species": list(dict.fromkeys(names)),
    }
