"""The plan stage: gathers the evidence, and stores the edit list."""

from clips import evidence, neighbours
from clips.audio.filler import screened_fillers
from clips.editing.plan import Facts, make_plan
from clips.findings import Listening, SecondOpinion
from clips.values import to_json
from clips.work import Work


def plan(work: Work) -> None:
    clip, tuning = work.clip, work.tuning
    facts = Facts(
        duration_s=clip.media.duration_s,
        frame_rate=clip.media.frame_rate,
        people_next_door=neighbours.people_next_door(clip, tuning),
        scan=evidence.scan_of(clip),
        opinion=evidence.one(clip, SecondOpinion),
        listening=evidence.one(clip, Listening),
        fillers=screened_fillers(tuning, work.scratch),
    )
    edit_list_json = to_json(make_plan(facts, tuning))
    with work.finishing():
        if edit_list_json != clip.edit_list_json:
            clip.edit_list_json, clip.revision = edit_list_json, clip.revision + 1
            clip.save(update_fields=["edit_list_json", "revision"])
