"""The real models, set up as in an area with the default settings."""

from functools import cache as once
from pathlib import Path

from clips.editing.tuning import Tuning
from clips.inference import cache, catalogue
from clips.inference.protocols import GateModels
from species.evaluation.dry_run import Setup
from species.naming.classifying import confidence_needed
from species.taxonomy.tree import USUAL_REGIONS, Checklist, species_of

TUNING = Tuning()


def spec_of(name):
    return catalogue.CATALOGUE.get(name) or catalogue.own_detector(Path(name))


def as_shipped(spec):
    cache.prepare(spec)
    return cache.load(spec)


@once
def siglip():
    cache.prepare(catalogue.WITNESS)
    return as_shipped(catalogue.SIGLIP_2)


def setup_with(detector, region=None):
    """With no region, the area has no coordinates."""
    checklist = Checklist(species_of([region] if region else USUAL_REGIONS), is_local=bool(region))
    confidence = confidence_needed(catalogue.SIGLIP_2, TUNING, has_place=bool(region))
    return Setup(
        GateModels(as_shipped(catalogue.MEGADETECTOR_LITE), detector, siglip()),
        siglip(),
        TUNING,
        checklist,
        confidence,
    )
