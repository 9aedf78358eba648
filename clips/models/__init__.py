from clips.models.areas import Area, Camera, SiteTuning
from clips.models.chosen import ChosenModel
from clips.models.footage import Arrival, Clip, Output
from clips.models.runs import Evidence, StageRun

__all__ = ["Area", "Arrival", "Camera", "ChosenModel", "Clip", "Evidence", "Output", "SiteTuning", "StageRun"]
