"""The species-by-sight stage: classifies the gate's crops and votes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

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
from species.naming.learning import lessons_for
from species.naming.tracks import Look, Tracks, worth_a_look
from species.taxonomy.lists import checklist_for
from species.taxonomy.tree import USUAL_REGIONS, Checklist, shipped, species_of


@dataclass(frozen=True)
class Looks:
    looks: list[Look]
    model_name: str


def name_by_sight(work: Work) -> None:
    clip, tuning = work.clip, work.tuning
    checklist = checklist_for(clip.area)
    scan = scans.scan_of(clip)
    tracks = Tracks(scan, tuning, clip.camera.masks.as_values())
    wanted = worth_a_look(tracks.crops())
    if wanted and not CropArchives(clip).has_all(wanted) and has_original(clip):
        with work.finishing():  # as after a restore that lacked them
            dispatch.start(clip, [Stage.GATE])
        return
    spec = chosen(Kind.SIGHT)
    # Two models' embeddings cannot be mixed, so a change between slices starts it afresh.
    model_name = spec.name if spec else ""
    known = {
        look.crop.name: look
        for part in _earlier_looks(work)
        if part.model_name == model_name
        for look in part.looks
    }
    new, looks = [crop for crop in wanted if crop.name not in known], []
    for look in _classified(work, new, checklist):
        looks.append(look)
        work.report(done := 1 - (len(new) - len(looks)) / len(wanted))
        if work.slice_is_over and len(looks) < len(new):
            with work.pausing(done):
                evidence.add(work.stage_run, Looks(looks, model_name))
            return

    work.stage_run.model_name = model_name if wanted else ""
    known |= {look.crop.name: look for look in looks}
    # A further search may have given a crop to another track.
    looks = [replace(known[crop.name], crop=crop) for crop in wanted]
    confidence = confidence_needed(spec, tuning, has_place=bool(clip.area.place))
    seen, opinion = conclude(tracks, looks, checklist, confidence, lessons_for(clip, checklist))
    with work.finishing():
        evidence.drop(work.stage_run.evidence.all())  # the earlier slices' looks
        for finding in (seen, opinion, Looks(looks, model_name)):
            evidence.add(work.stage_run, finding)
        if opinion.people:
            adjoining_people.withdraw_adjoining(clip)


def _earlier_looks(work: Work) -> list[Looks]:
    """Of earlier slices. After a further search for people, also those from before it."""
    this_run = work.clip.stage_runs.filter(run=work.stage_run.run, stage=Stage.GATE)
    is_further_search = this_run.filter(asked_to_search__isnull=False).exists()
    before = evidence.rows(work.clip, Looks) if is_further_search else ()
    return [*(from_json(Looks, row.data) for row in before), *evidence.so_far(work.stage_run, Looks)]


def prepare_shipped_names() -> None:
    """The model takes minutes to read them the first time, which would otherwise hold up the first clip."""
    _, model = model_for(Kind.SIGHT)
    usual = Checklist(species_of(USUAL_REGIONS), is_local=False)
    groups = [Candidate(one.name, "") for one in shipped().values() if not one.scientific_name]
    own = [one for area in Area.objects.all() for one in checklist_for(area).candidates()]
    model.classify([samples.cat()], list(dict.fromkeys([*usual.candidates(), *groups, *own])))


def _classified(work: Work, wanted: list[Crop], checklist: Checklist) -> Iterator[Look]:
    if not wanted:  # so a clip with no animal loads no model
        return
    classifier, archives = Classifier(work.model(Kind.SIGHT), checklist), CropArchives(work.clip)
    calls_before = work.stage_run.model_calls
    for look in classifier.looks_at(wanted, lambda crop: archives.load(crop.name)):
        work.stage_run.model_calls = calls_before + classifier.calls
        yield look
