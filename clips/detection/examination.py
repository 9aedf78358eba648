"""Surveys a clip, and then searches it for people, round by round, until all that is needed is searched."""

from collections.abc import Callable, Sequence
from pathlib import Path

from clips.detection import photo_search
from clips.detection.checker import Checker
from clips.detection.search import Search
from clips.detection.survey import survey
from clips.detection.tracks import joined_and_tracked
from clips.editing import spans
from clips.editing.findings import Scan
from clips.editing.spans import Span
from clips.editing.tuning import Tuning

SURVEYS_SHARE = 0.25


def examine(
    path: Path,
    checker: Checker,
    earlier: Sequence[Scan],
    still_to_search: Callable[[Scan], list[Span]],
    tuning: Tuning,
    should_pause: Callable[[float], bool] = lambda progress: False,
) -> bool:
    """Adds to the checker's scan. False if it paused, and is to be called again with that among `earlier`."""
    if checker.media.photos:
        return photo_search.search(path, checker, Scan.joined(earlier), should_pause)
    duration_s = checker.media.duration_s
    if (scan := Scan.joined(earlier)).surveyed_s < duration_s:
        survey(path, checker, scan, lambda source_s: should_pause(SURVEYS_SHARE * source_s / duration_s))
        if checker.scan.surveyed_s < duration_s:
            return False

    while windows := still_to_search(scan := joined_and_tracked([*earlier, checker.scan])):

        def progress_at(source_s: float, done_s: float = spans.total(scan.searched)) -> float:
            now_s = done_s + spans.total(spans.clip_to(Span(0, source_s), windows))
            return SURVEYS_SHARE + (1 - SURVEYS_SHARE) * now_s / (done_s + spans.total(windows))

        Search(checker, scan, tuning).run(path, windows, lambda at_s: should_pause(progress_at(at_s)))
        if spans.subtract(windows, checker.scan.searched):
            return False
    return True
