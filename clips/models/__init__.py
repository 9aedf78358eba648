from clips.models.areas import Area, Camera, SiteTuning
from clips.models.chosen import ChosenModel
from clips.models.decisions import Decision, Mask
from clips.models.footage import Arrival, Clip, Output, Rerun
from clips.models.runs import Evidence, Pause, StageRun

__all__ = [
    "Area",
    "Arrival",
    "Camera",
    "ChosenModel",
    "Clip",
    "Decision",
    "Evidence",
    "Mask",
    "Output",
    "Pause",
    "Rerun",
    "SiteTuning",
    "StageRun",
]
