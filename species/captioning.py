"""The captions stage: records a clip's sightings, and writes its caption files."""

from collections import defaultdict

from clips import evidence
from clips.editing import spans
from clips.editing.spans import Span
from clips.models import Clip, Output
from clips.storage import door, store
from clips.tuning import Tuning
from clips.work import Work
from species import captions, sightings
from species.models import Species
from species.visits import Appearance, Seen

APE_WARNING = "It seems to show an ape, which this area does not list. It may be a person."
AWAITING_APPROVAL = "Its area holds new clips until an operator approves them."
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

    shows_ape = work.tuning.hold_apes and spans.intersect(
        evidence.one(clip, Seen).unexpected_apes, edit_list.kept
    )
    with work.finishing():
        sightings.refresh(clip)
        if shows_ape and clip.held_reason != APE_WARNING:  # an approval does not cover a new doubt
            Clip.objects.filter(pk=clip.pk).update(held_reason=APE_WARNING, approved_at=None)
        elif not shows_ape:
            waits = edit_list.kept and _needs_approval(clip, work.tuning)
            Clip.objects.filter(pk=clip.pk).update(held_reason=AWAITING_APPROVAL if waits else "")
        for kind in files:
            door.record(clip, kind)


def cues_of(clip: Clip) -> list[captions.Cue]:
    edit_list = clip.edit_list
    assert edit_list
    on_screen: dict[str, list[Span]] = defaultdict(list)
    audible: dict[str, list[Span]] = defaultdict(list)
    for one in sightings.seen_in(clip):
        on_screen[_name(one)] += edit_list.timeline.spans_to_cut(one.spans)
    for one in sightings.heard_in(clip):
        audible[_name(one)] += edit_list.audible_in_cut(one.spans)
    return captions.cues(on_screen, audible)


def _needs_approval(clip: Clip, tuning: Tuning) -> bool:
    """The setting takes back no clip that is out, and turning it off lets none go."""
    is_out = not clip.held_reason and clip.outputs.filter(kind=Output.Kind.VIDEO).exists()
    return clip.held_reason == AWAITING_APPROVAL or (tuning.hold_for_approval and not is_out)


def _name(appearance: Appearance) -> str:
    return Species.objects.for_names(appearance.name, appearance.scientific_name).name
