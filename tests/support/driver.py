"""Runs the real stages in this process. tests/system runs them in real workers."""

from clips import planning, rendering
from clips.audio.stage import find_unwanted_sound
from clips.gate.stage import examine
from clips.models import Clip, StageRun
from clips.sources import intake
from clips.sources.stage import identify
from clips.stages import Stage
from clips.work import perform
from highlights.stage import make_highlights
from species.birdsong import name_by_sound
from species.captioning import caption
from species.pictures import announce
from species.sight import name_by_sight
from streaming.copies import make_copy
from wildlife_site.ops.reports import clip_report

STAGES = {
    Stage.INTAKE: identify,
    Stage.GATE: examine,
    Stage.SIGHT: name_by_sight,
    Stage.BIRDSONG: name_by_sound,
    Stage.SOUND: find_unwanted_sound,
    Stage.PLAN: planning.plan,
    Stage.CAPTIONS: caption,
    Stage.RENDER: rendering.render,
    Stage.EVENTS: announce,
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
