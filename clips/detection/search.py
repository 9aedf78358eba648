"""Is fed frames, and chooses which to check: one on each beat, and between those, any with something new.

What it remembers from beat to beat is a plain value, so it can stop at any beat and go on in another process.
"""

from dataclasses import replace

import numpy as np

from clips.detection import changes
from clips.detection.changes import NEW, SAME, Known
from clips.detection.checker import Checker
from clips.detection.gaps import Choice, Gap, animals_in
from clips.detection.inspection import Checked, Request, Shot
from clips.editing import animals, people
from clips.editing.findings import Check, Depth, Detection, SearchState, SeenBy, Subject
from clips.media import stills

BEAT_S = 2.0
# Once two checks have shown the very same picture, it is checked only this often until it changes.
STILL_BEAT_S = 8.0
# All the frames between two beats are held in memory. This is a little over 2 s of 4K at 30 frames a second.
MOST_PIXELS = 64 * 3840 * 2160
# Where change never lets up, as in rain, checks are as far apart as the briefest person whom we promise to
# see, unless `checks_per_second` asks for more. The survey needs only to see the briefest animal.
BRIEFEST_PERSON_S, BRIEFEST_ANIMAL_S = 0.21, 0.9
# While someone is in view, frames are compared with those from before they came, but for no longer than this.
OLDEST_CLEAR_S = 10.0


def beat_for(checker: Checker) -> float:
    """Someone who stays for a beat is seen, so two beats must fit in the buffer that is cut around them."""
    width, height = checker.media.size
    fits_in_memory_s = MOST_PIXELS / (width * height * float(checker.media.frame_rate))
    beat_s = BEAT_S
    while beat_s > min(checker.tuning.person_buffer_s / 2, fits_in_memory_s):
        beat_s /= 2
    return beat_s


class Search:
    """For animals, or at `Depth.PEOPLE` for people too. To go on from a state, feed its last frame again."""

    def __init__(self, checker: Checker, depth: Depth, state: SearchState, known: dict[float, Check]) -> None:
        self.state = state
        self._checker, self._depth, self._known = checker, depth, known
        self._photos, self._tuning = checker.media.photos, checker.tuning
        self._is_for_people = depth == Depth.PEOPLE
        self._beat_s = beat_for(checker) if self._is_for_people else BEAT_S
        self._last: Checked | None = None
        self._waiting: list[Shot] = []
        self._previous_s = 0.0

    def feed(self, shot: Shot) -> list[Check]:
        """Any checks that it returns settle all the frames up to this one."""
        is_beat = shot.source_s // self._beat_s > self._previous_s // self._beat_s
        self._previous_s = shot.source_s
        if not self._last and self.state.last:
            self._last = Checked(shot, self.state.last)
            return []
        self._waiting.append(shot)
        if not self._last:
            return self.finish()
        if self._photos:
            if self._photos.is_brief and not self._is_for_people and self._is_like(self._last.shot):
                # A repeat is left out of a time-lapse. If it is rescued, it gets a check of its own.
                self._waiting = []
                return [replace(self._last.check, source_s=shot.source_s, changed=False, depth=Depth.NONE)]
            return self.finish()
        if not is_beat:
            return []
        was_still = self.state.is_still
        self.state = replace(self.state, is_still=self._is_like(self._last.shot))
        if was_still and self.state.is_still and shot.source_s - self._last.shot.source_s < STILL_BEAT_S:
            self._waiting = [shot]
            return []
        return self.finish()

    def finish(self) -> list[Check]:
        """Checks the latest frame, and those that need it since the beat before."""
        if not self._waiting:
            return []
        *between, shot = self._waiting
        (check,) = self._checker.check([self._on_the_beat(shot)], self._depth, self._known)
        extra = (
            self._check_between(Gap(self._last, between, Checked(shot, check)))
            if self._last and between
            else []
        )
        check = replace(check, changed=check.changed or bool(extra))
        self._last, self._waiting = Checked(shot, check), []
        self._remember(shot, check)
        return [*extra, check]

    def _is_like(self, checked: Shot) -> bool:
        known = Known([checked.thumbnail], reach_px=1)
        return all(known.new_in(shot.thumbnail).max() <= SAME for shot in reversed(self._waiting))

    def _on_the_beat(self, shot: Shot) -> Request:
        """Its strongest change gets a closer look, since whoever has come and stayed is in no other check."""
        clear = list(map(stills.from_text, self.state.clear))
        views = [
            view.pixels for view in self._checker.scenery.views if view.pixels.shape == shot.thumbnail.shape
        ]
        request = Request(
            shot,
            self._last,
            without_them=[] if self._photos else clear,
            paths=animals_in(self.state.last) if self.state.last else [],
            watched=[box for box, _ in self.state.watched],
            is_on_the_beat=True,
        )
        if not (earlier := clear or views[:3]):
            return request
        change = Known(earlier).new_in(shot.thumbnail)
        for path in request.paths:  # the witness looks at the animal itself
            changes.part_of(change, path)[:] = 0
        places = changes.places_in(change)
        return replace(request, places=places[:1] if change.max() > 2 * NEW else [], changed=places)

    def _check_between(self, whole: Gap) -> list[Check]:
        """In rounds, each of which halves the gaps that need it, and goes to the models as one batch."""
        gaps, done, usual_peak = [whole], [], float(np.median(whole.peaks))
        while chosen := [
            (gap, choice) for gap in gaps if gap.shots and (choice := self._choose(gap, usual_peak))
        ]:
            checks = self._checker.check([choice.request for _, choice in chosen], self._depth, self._known)
            done += [replace(check, changed=True) for check in checks]
            gaps = [
                half
                for (gap, choice), check in zip(chosen, checks, strict=True)
                for half in gap.split(choice.position, check)
            ]
        return sorted(done, key=lambda check: check.source_s)

    def _choose(self, gap: Gap, usual_peak: float) -> Choice | None:
        if self._is_for_people:
            nearest_s = 1 / self._tuning.checks_per_second
            return (
                gap.sudden_change(usual_peak)
                or gap.steady_change(min(nearest_s, BRIEFEST_PERSON_S))
                or gap.coming_or_going(self._is_someone, nearest_s)
                or gap.coming_or_going(animals.is_supported, 0.5)
            )
        # Beside something that moves, the search for people will look, if the frames are worth keeping.
        if gap.length_s <= BRIEFEST_ANIMAL_S or any(
            _has_something_moving(end.check) for end in (gap.start, gap.end)
        ):
            return None
        return gap.sudden_change(usual_peak) or gap.steady_change(BRIEFEST_ANIMAL_S)

    def _remember(self, shot: Shot, check: Check) -> None:
        state, someone = self.state, list(filter(self._is_someone, check.detections))
        # What a whole frame does not show is looked for in its place, until it has been missed twice.
        small = [found for found in check.detections if found.is_enlarged and animals.is_supported(found)]
        hard = [
            found.box for found in (*someone, *small) if found.is_enlarged or found.seen_by != SeenBy.DETECTOR
        ]
        missed = [box for box, misses in state.watched if not (misses or any(map(box.shared_area, hard)))]
        watched = (*((box, 0) for box in dict.fromkeys(hard)), *((box, 1) for box in missed))
        self.state = replace(state, last=check, watched=() if self._photos else watched[:3])
        if not someone or shot.source_s - state.clear_s > OLDEST_CLEAR_S:
            clear = (*state.clear[-1:], stills.as_text(shot.thumbnail))
            self.state = replace(self.state, clear=clear, clear_s=shot.source_s)

    def _is_someone(self, found: Detection) -> bool:
        return found.subject == Subject.PERSON and people.may_count(found, self._tuning)


def _has_something_moving(check: Check) -> bool:
    return any(
        (not found.is_still or found.seen_by == SeenBy.WITNESS)
        and (animals.is_supported(found) if found.is_animal else found.confidence >= people.BEYOND_DOUBT)
        for found in check.detections
    )
