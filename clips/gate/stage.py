"""The gate stage: stores what the detector saw, a slice at a time."""

from clips import evidence, neighbours
from clips.errors import BadFootage
from clips.findings import Scan
from clips.gate.fixed_objects import FixedObject
from clips.gate.scanner import Scanner
from clips.inference.catalogue import Kind
from clips.media import stills
from clips.models import Mask
from clips.storage import store
from clips.work import Work


def examine(work: Work) -> None:
    clip, stage_run, media = work.clip, work.stage_run, work.clip.media
    earlier = Scan.joined(evidence.so_far(stage_run, Scan))
    fixed_objects = [
        FixedObject(mask.pk, mask.box, stills.from_jpeg(mask.picture))
        for mask in clip.camera.masks.filter(kind=Mask.Kind.FIXED_OBJECT)
    ]
    detector = work.model(Kind.DETECTOR)
    scanner = Scanner(media, detector, work.tuning.checks_per_second, earlier.checks, fixed_objects)

    def should_pause(source_s: float) -> bool:
        work.report(source_s / media.duration_s)
        return work.slice_is_over

    with store.local_copy(clip.original_key) as original:
        resume_s = scanner.run(original, stage_run.checkpoint, should_pause)
    scan = scanner.scan
    if not (scan.checks or earlier.checks):
        raise BadFootage("No picture in the file can be decoded.")
    stage_run.model_calls += len(scan.checks)

    scan.crops, crops_key = scanner.crops.save(work.scratch / "crops.zip"), ""
    if scan.crops:
        crops_key = f"{store.folder_for('evidence', clip.pk)}/crops-{stage_run.lease}.zip"
        store.put(crops_key, work.scratch / "crops.zip")
    with work.finishing() if resume_s is None else work.pausing(resume_s):
        evidence.add(stage_run, scan, crops_key)
        if resume_s is None and stage_run.run > 1:  # the first time, they have been waiting since its intake
            neighbours.take_back_around(clip)
