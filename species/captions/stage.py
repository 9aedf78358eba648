"""The captions stage: records a clip's sightings, and writes its caption files."""

from collections import defaultdict

from clips.editing import spans
from clips.editing.spans import Span
from clips.editing.tuning import Tuning
from clips.models import Clip, Output
from clips.models.outputs import IS_PHOTO
from clips.pipeline import evidence
from clips.pipeline.runner import Work
from clips.publishing import outputs
from species.captions import subtitles
from species.models import Species
from species.naming.appearances import Appearance, Seen
from species.naming.sight import Looks
from species.sightings import records
from species.taxonomy import translations

APE_WARNING = "It seems to show an ape, which this area does not list. It may be a person."
AWAITING_APPROVAL = "Its area holds new clips until an operator approves them."
# Another run may place the same ape a little differently.
SAME_APE_S = 1.0


def caption(work: Work) -> None:
    clip, edit_list = work.clip, work.clip.edit_list
    assert edit_list
    translations.fetch_missing()
    made = []
    for kind, text in _files(clip).items() if edit_list.kept else ():
        (work.scratch / kind).write_text(text, encoding="utf-8")
        made.append(outputs.put(clip, kind, work.scratch / kind))

    apes = evidence.one(clip, Seen).unexpected_apes if work.tuning.hold_apes else []
    with work.finishing():
        _hold_or_release(Clip.objects.get(pk=clip.pk), spans.intersect(apes, edit_list.kept), work.tuning)
        records.refresh(clip)
        evidence.drop(evidence.rows(clip, Looks))  # which were kept in case the plan wanted a further search
        outputs.record(made)
        outputs.drop(
            clip.outputs.exclude(IS_PHOTO).exclude(kind__in=[*Output.Kind, *(one.kind for one in made)])
        )


def _files(clip: Clip) -> dict[str, str]:
    own, *others = clip.area.languages
    cues = _cues(clip, own)
    tracks = {Output.track_kind(one): subtitles.as_vtt(_cues(clip, one)) for one in others}
    return {
        Output.Kind.SRT.value: subtitles.as_srt(cues),
        Output.Kind.VTT.value: subtitles.as_vtt(cues),
    } | tracks


def _cues(clip: Clip, language: str) -> list[subtitles.Cue]:
    edit_list = clip.edit_list
    assert edit_list
    on_screen: dict[str, list[Span]] = defaultdict(list)
    audible: dict[str, list[Span]] = defaultdict(list)
    for one in records.seen_in(clip):
        on_screen[_name(one, language)] += edit_list.timeline.spans_to_cut(one.spans)
    for one in records.heard_in(clip):
        audible[_name(one, language)] += edit_list.audible_in_cut(one.spans)
    return subtitles.cues(on_screen, audible)


def _hold_or_release(clip: Clip, apes: list[Span], tuning: Tuning) -> None:
    """Turning on `hold_for_approval` holds no clip that is already out, and turning it off releases none."""
    is_out = not clip.held_reason and clip.outputs.filter(kind=Output.Kind.VIDEO).exists()
    waits = clip.held_reason == AWAITING_APPROVAL or (
        tuning.hold_for_approval and not is_out and clip.kept_s > 0
    )
    clip.held_reason = APE_WARNING if apes else AWAITING_APPROVAL if waits else ""
    # An approval is for the apes that the operator was shown.
    shown = spans.pad((Span(*span) for span in clip.doubted_json), SAME_APE_S, SAME_APE_S)
    if not clip.approved_at or spans.subtract(apes, shown):
        clip.approved_at, clip.doubted_json = None, apes
    clip.save(update_fields=["held_reason", "approved_at", "doubted_json"])


def _name(appearance: Appearance, language: str) -> str:
    return translations.name_in(
        language, Species.objects.for_names(appearance.name, appearance.scientific_name)
    )
