"""Takes one video or photo through the gate, the species model and the plan, and stores nothing."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from clips.detection.checker import Checker
from clips.detection.examination import Examination
from clips.detection.tracks import joined_and_tracked
from clips.editing import coverage
from clips.editing.doubts import with_doubt
from clips.editing.edit_list import EditList
from clips.editing.facts import Facts
from clips.editing.findings import Crop, Scan, SecondOpinion, SeenBy
from clips.editing.plan import make_plan
from clips.editing.spans import Span
from clips.editing.tuning import Tuning
from clips.inference.protocols import GateModels, SightModel
from clips.media.probe import probe
from clips.media.stills import from_jpeg
from species.naming.appearances import Seen, conclude
from species.naming.classifying import Classifier
from species.naming.tracks import Classification, Tracks, worth_classifying
from species.taxonomy.tree import Checklist


@dataclass(frozen=True)
class Setup:
    """The models, and what an area would give them."""

    models: GateModels
    sight: SightModel
    tuning: Tuning
    checklist: Checklist
    confidence: float  # that a name needs


@dataclass(frozen=True)
class Outcome:
    edit_list: EditList
    seen: Seen
    facts: Facts


class DryRun:
    def __init__(self, path: Path, setup: Setup) -> None:
        self.media, self.calls = probe(path), Counter[SeenBy]()
        self._path, self._setup = path, setup
        self._classifier = Classifier(setup.sight, setup.checklist)
        self._parts: list[Scan] = []
        self._pictures: dict[str, bytes] = {}
        self._classifications: dict[str, Classification] = {}

    def run(
        self, asked: Sequence[Span] = (), around_gate: Callable[[], AbstractContextManager] = nullcontext
    ) -> Outcome:
        """As the stages do it, with any further search that the plan asks for. `asked` is searched anyway."""
        tuning = self._setup.tuning

        def still_to_search(scan: Scan) -> list[Span]:
            return coverage.still_to_search(self._facts(scan, SecondOpinion()), tuning, asked)

        while True:
            checker = Checker(self.media, self._setup.models, tuning)
            examination = Examination(self._path, checker, self._parts, lambda progress: False)
            with around_gate():
                examination.run(still_to_search)
            self.calls.update(checker.calls)
            outcome = self._outcome_with(examination.scan, checker.crops)
            asked = coverage.unsearched(outcome.facts, coverage.needed(outcome.facts, tuning), tuning)
            if not asked:
                return outcome

    def _outcome_with(self, found: Scan, pictures: dict[Crop, bytes]) -> Outcome:
        """Adds what has been found to what is known."""
        self._pictures |= {crop.name: picture for crop, picture in pictures.items()}
        self._parts.append(replace(found, crops=list(pictures)))

        setup, scan = self._setup, joined_and_tracked(self._parts)
        tracks = Tracks(scan, setup.tuning)
        seen, opinion = conclude(tracks, self._classify(tracks), setup.checklist, setup.confidence)
        facts = self._facts(scan.with_people(opinion.people), opinion)
        return Outcome(with_doubt(make_plan(facts, setup.tuning), facts, setup.tuning), seen, facts)

    def _classify(self, tracks: Tracks) -> list[Classification]:
        wanted = worth_classifying(tracks.crops())
        new = [crop for crop in wanted if crop.name not in self._classifications]
        for result in self._classifier.classify(new, lambda crop: from_jpeg(self._pictures[crop.name])):
            self._classifications[result.crop.name] = result
        # A further search may have given a crop to another track.
        return [replace(self._classifications[crop.name], crop=crop) for crop in wanted]

    def _facts(self, scan: Scan, opinion: SecondOpinion) -> Facts:
        return Facts(self.media.duration_s, self.media.frame_rate, scan, opinion, photos=self.media.photos)
