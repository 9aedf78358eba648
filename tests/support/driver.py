"""Runs the real stages in this process. tests/system runs them in real workers."""

from clips.models import Clip, StageRun
from clips.models.stages import Stage
from clips.pipeline.runner import perform
from clips.sources import intake
from clips.stages import plan, render
from clips.stages.gate import find_animals_and_people
from clips.stages.intake import read_file_facts
from clips.stages.sound import find_unwanted_sound
from highlights.stage import make_highlights
from species.captions.stage import caption
from species.naming.birdsong import name_by_sound
from species.naming.sight import name_by_sight
from species.sightings.pictures import make_pictures_and_announce
from streaming.broadcast.copies import make_copy
from wildlife_site.ops.processing.reports import clip_report

STAGES = {
    Stage.INTAKE: read_file_facts,
    Stage.GATE: find_animals_and_people,
    Stage.SIGHT: name_by_sight,
    Stage.BIRDSONG: name_by_sound,
    Stage.SOUND: find_unwanted_sound,
    Stage.PLAN: plan.make_edit_list,
    Stage.CAPTIONS: caption,
    Stage.RENDER: render.render_clip,
    Stage.EVENTS: make_pictures_and_announce,
    Stage.BROADCAST: make_copy,
    Stage.HIGHLIGHTS: make_highlights,
}


class Driver:
    def __init__(self, area):
        self.area = area

    def take(self, path, camera=""):
        return intake.take(path, self.area.camera(camera)).clip

    def drain(self, skip=(), limit=500):
        for _ in range(limit):
            row = StageRun.objects.startable().exclude(stage__in=skip).order_by("not_before", "pk").first()
            if row is None:
                return
            perform(row.pk, STAGES[row.stage])
        raise AssertionError("The pipeline does not come to an end.")

    def process(self, path, camera=""):
        clip = self.take(path, camera)
        self.drain()
        return self.report(clip.pk)

    def report(self, clip_id):
        return clip_report("", Clip.objects.get(pk=clip_id))

    def tune(self, **overrides):
        self.area.overrides |= overrides
        self.area.save()
