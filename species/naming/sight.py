"""The species-by-sight stage: classifies the gate's crops and votes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from clips.detection import adjoining_people, scans
from clips.detection.scans import CropArchives
from clips.editing.findings import Crop
from clips.inference import samples
from clips.inference.catalogue import Kind
from clips.inference.choice import chosen, model_for
from clips.inference.protocols import Candidate
from clips.json_values import from_json
from clips.models import Area
from clips.models.stages import Stage
from clips.pipeline import dispatch, evidence
from clips.pipeline.runner import Work
from clips.storage.originals import has_original
from species.naming.appearances import conclude
from species.naming.classifying import Classifier, confidence_needed
from species.naming.guesses import Guesser
from species.naming.learning import learner_for
from species.naming.tracks import Classification, Tracks, worth_classifying
from species.taxonomy.lists import checklist_for
from species.taxonomy.tree import USUAL_REGIONS, Checklist, shipped, species_of


@dataclass(frozen=True)
class Classifications:
    classifications: list[Classification]
    model_name: str


def name_by_sight(work: Work) -> None:
    clip, tuning = work.clip, work.tuning
    checklist = checklist_for(clip.area)
    scan = scans.scan_of(clip)
    tracks = Tracks(scan, tuning, clip.camera.masks.as_values())
    wanted = worth_classifying(tracks.crops())
    if wanted and not CropArchives(clip).has_all(wanted) and has_original(clip):
        with work.finishing():  # as after a restore that lacked them
            dispatch.start(clip, [Stage.GATE])
        return
    spec = chosen(Kind.SIGHT)
    # Two models' embeddings cannot be mixed, so a change between slices starts it afresh.
    model_name = spec.name if spec else ""
    earlier = (part for part in _earlier_classifications(work) if part.model_name == model_name)
    known = {result.crop.name: result for part in earlier for result in part.classifications}
    new, classifications = [crop for crop in wanted if crop.name not in known], []
    for classification in _classified(work, new, checklist):
        classifications.append(classification)
        work.report(done := 1 - (len(new) - len(classifications)) / len(wanted))
        if work.slice_is_over and len(classifications) < len(new):
            with work.pausing(done):
                evidence.add(work.stage_run, Classifications(classifications, model_name))
            return

    work.stage_run.model_name = model_name if wanted else ""
    known |= {classification.crop.name: classification for classification in classifications}
    # A further search may have given a crop to another track.
    classifications = [replace(known[crop.name], crop=crop) for crop in wanted]
    confidence = confidence_needed(spec, tuning, has_place=bool(clip.area.place))
    as_taught = partial(Guesser(clip.area).name_at, clip) if wanted and learner_for(clip.area) else None
    seen, opinion = conclude(tracks, classifications, checklist, confidence, as_taught)
    with work.finishing():
        evidence.drop(work.stage_run.evidence.all())  # the earlier slices' classifications
        for finding in (seen, opinion, Classifications(classifications, model_name)):
            evidence.add(work.stage_run, finding)
        if opinion.people:
            adjoining_people.withdraw_adjoining(clip)


def _earlier_classifications(work: Work) -> list[Classifications]:
    """What earlier slices found, and after a further search for people, what was found before that."""
    this_run = work.clip.stage_runs.filter(run=work.stage_run.run, stage=Stage.GATE)
    is_further_search = this_run.filter(asked_to_search__isnull=False).exists()
    before = evidence.rows(work.clip, Classifications) if is_further_search else ()
    slices = evidence.so_far(work.stage_run, Classifications)
    return [*(from_json(Classifications, row.data) for row in before), *slices]


def prepare_shipped_names() -> None:
    """The model takes minutes to read them the first time, which would otherwise hold up the first clip."""
    _, model = model_for(Kind.SIGHT)
    usual = Checklist(species_of(USUAL_REGIONS), is_local=False)
    groups = [Candidate(taxon.name, "") for taxon in shipped().values() if not taxon.scientific_name]
    own = [candidate for area in Area.objects.all() for candidate in checklist_for(area).candidates()]
    model.classify([samples.cat()], list(dict.fromkeys([*usual.candidates(), *groups, *own])))


def _classified(work: Work, wanted: list[Crop], checklist: Checklist) -> Iterator[Classification]:
    if not wanted:  # so a clip with no animal loads no model
        return
    classifier, archives = Classifier(work.model(Kind.SIGHT), checklist), CropArchives(work.clip)
    calls_before = work.stage_run.model_calls
    for classification in classifier.classify(wanted, lambda crop: archives.load(crop.name)):
        work.stage_run.model_calls = calls_before + classifier.calls
        yield classification
