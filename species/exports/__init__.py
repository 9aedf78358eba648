"""Sightings for other tools. Each format is a stream of bytes."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from species.exports import camtrap_dp, darwin_core, megadetector, spreadsheet
from species.reports.scope import Scope


class Format(NamedTuple):
    title: str
    suffix: str
    media_type: str
    # It raises CannotExport when it is called, and not halfway through.
    stream: Callable[[Scope], Iterator[bytes]]


FORMATS = {
    "csv": Format("CSV, for a spreadsheet", ".csv", "text/csv; charset=utf-8", spreadsheet.stream),
    "darwin-core": Format(
        "Darwin Core, for recording schemes and GBIF", ".csv", "text/csv; charset=utf-8", darwin_core.stream
    ),
    "camtrap-dp": Format("Camtrap DP, for GBIF and R", ".zip", "application/zip", camtrap_dp.stream),
    "megadetector": Format(
        "MegaDetector JSON, for Timelapse and AddaxAI", ".json", "application/json", megadetector.stream
    ),
}
