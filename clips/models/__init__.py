from clips.models.areas import Area, Camera, SiteTuning
from clips.models.cards import Card, CardImport, CardSettings
from clips.models.chosen import ChosenModel
from clips.models.decisions import Decision, Mask
from clips.models.disk import DiskSettings, SpaceReading
from clips.models.events import Event
from clips.models.feeds import Feed, Glimpse
from clips.models.footage import Arrival, Clip, Output, Rerun
from clips.models.leases import Lease
from clips.models.runs import Evidence, Pause, StageRun, StageTotal

__all__ = [
    "Area",
    "Arrival",
    "Camera",
    "Card",
    "CardImport",
    "CardSettings",
    "ChosenModel",
    "Clip",
    "Decision",
    "DiskSettings",
    "Event",
    "Evidence",
    "Feed",
    "Glimpse",
    "Lease",
    "Mask",
    "Output",
    "Pause",
    "Rerun",
    "SiteTuning",
    "SpaceReading",
    "StageRun",
    "StageTotal",
]
