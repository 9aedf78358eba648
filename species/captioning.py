"""The captions stage: records a clip's sightings, and writes its caption files."""

from collections import defaultdict
from dataclasses import replace

from clips import evidence
from clips.editing import spans
from clips.editing.edit_list import EditList
from clips.editing.spans import Span
from clips.models import Clip, Output
from clips.storage import door, store
from clips.work import Work
from species import captions, sightings
from species.birdsong import Heard
from species.models import Sighting, Species
from species.visits import Appearance, Seen

APE_WARNING = "It seems to show an ape, which this area does not list. It may be a person."
WRITERS = {Output.Kind.SRT: captions.as_srt, Output.Kind.VTT: captions.as_vtt}


def caption(work: Work) -> None:
    clip, edit_list = work.clip, work.clip.edit_list
    assert edit_list
    files = WRITERS if edit_list.kept else {}
    cues = cues_of(clip)
    for kind, write in files.items():
        path = work.scratch / kind.value
        path.write_text(write(cues), encoding="utf-8")
        store.put(door.key_to_write(clip, kind), path)

    seen, heard = evidence.one(clip, Seen), evidence.one(clip, Heard)
    shows_ape = work.tuning.hold_apes and spans.intersect(seen.unexpected_apes, edit_list.kept)
    with work.finishing():
        sightings.record(clip, Sighting.Kind.SEEN, _kept(seen, edit_list), _model_behind(clip, Seen))
        sightings.record(clip, Sighting.Kind.HEARD, heard.appearances, _model_behind(clip, Heard))
        Clip.objects.filter(pk=clip.pk).update(held_reason=APE_WARNING if shows_ape else "")
        for kind in files:
            door.record(clip, kind)


def cues_of(clip: Clip) -> list[captions.Cue]:
    edit_list = clip.edit_list
    assert edit_list
    on_screen: dict[str, list[Span]] = defaultdict(list)
    audible: dict[str, list[Span]] = defaultdict(list)
    for one in _kept(evidence.one(clip, Seen), edit_list):
        on_screen[_name(one)] += edit_list.timeline.spans_to_cut(one.spans)
    for one in evidence.one(clip, Heard).appearances:
        audible[_name(one)] += edit_list.audible_in_cut(one.spans)
    return captions.cues(on_screen, audible)


def _kept(seen: Seen, edit_list: EditList) -> list[Appearance]:
    """What is cut may be a person whom the detector also took for an animal."""
    trimmed = (replace(one, spans=spans.intersect(one.spans, edit_list.kept)) for one in seen.appearances)
    return [one for one in trimmed if one.spans]


def _name(appearance: Appearance) -> str:
    return Species.objects.for_names(appearance.name, appearance.scientific_name).name


def _model_behind(clip: Clip, finding: type) -> str:
    return evidence.rows(clip, finding).values_list("stage_run__model_name", flat=True).get()
