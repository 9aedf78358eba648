"""Is fed frames, and chooses which to check: one on each beat, and between those, any with something new.

What it remembers from beat to beat is a plain value, so it can stop at any beat and go on in another process.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from clips.detection import changes
from clips.detection.changes import NEW, Known
from clips.detection.checker import Checker, Request, Shot
from clips.editing import animals, people
from clips.editing.boxes import Box
from clips.editing.findings import Check, Depth, Detection, SearchState, SeenBy, Subject
from clips.media import stills

BEAT_S = 2.0
# Once two checks have shown the very same picture, it is checked only this often until it changes.
STILL_BEAT_S = 8.0
# All the frames between two beats are held in memory. This is a little over 2 s of 4K at 30 frames a second.
MOST_PIXELS = 64 * 3840 * 2160
# Where change never lets up, as in rain, checks come no closer than `checks_per_second` asks, or than the
# briefest person whom we promise to see, unless a frame's change is this many times the usual.
BRIEFEST_PERSON_S, STANDS_OUT = 0.21, 2.5
# While someone is in view, frames are compared with those from before they came, but for no longer than this.
OLDEST_CLEAR_S = 10.0

Checked = tuple[Shot, Check]


def beat_for(checker: Checker) -> float:
    """Someone who stays for a beat is seen, so two beats must fit in the buffer that is cut around them."""
    beat_s, (width, height) = BEAT_S, checker.media.size
    while beat_s > min(
        checker.tuning.person_buffer_s / 2, MOST_PIXELS / (width * height * float(checker.media.frame_rate))
    ):
        beat_s /= 2
    return beat_s


class Search:
    """For animals, or at `Depth.PEOPLE` for people too. To go on from a state, feed its last frame again."""

    def __init__(self, checker: Checker, depth: Depth, state: SearchState, known: dict[float, Check]) -> None:
        self.state, self._checker, self._depth, self._known = state, checker, depth, known
        self._is_for_people, self._tuning = depth == Depth.PEOPLE, checker.tuning
        self._beat_s = beat_for(checker) if self._is_for_people else BEAT_S
        self._start: Checked | None = None
        self._waiting: list[Shot] = []
        self._previous_s = 0.0

    def feed(self, shot: Shot) -> list[Check]:
        """Any checks that it returns settle all the frames up to this one."""
        is_beat, self._previous_s = (
            shot.source_s // self._beat_s > self._previous_s // self._beat_s,
            shot.source_s,
        )
        if not self._start and self.state.last:
            self._start = shot, self.state.last
            return []
        self._waiting.append(shot)
        photos = self._checker.media.photos
        if (
            self._start
            and photos
            and photos.is_brief
            and not self._is_for_people
            and self._is_like(self._start[0])
        ):
            # A repeat is left out of a time-lapse. If it is rescued, the search gives it a check of its own.
            self._waiting, last = (
                [],
                replace(self._start[1], source_s=shot.source_s, changed=False, depth=Depth.NONE),
            )
            return [last]
        if not self._start or photos:
            return self.finish()
        if not is_beat:
            return []
        was_still, self.state = (
            self.state.is_still,
            replace(self.state, is_still=self._is_like(self._start[0])),
        )
        if was_still and self.state.is_still and shot.source_s - self._start[0].source_s < STILL_BEAT_S:
            self._waiting = [shot]
            return []
        return self.finish()

    def finish(self) -> list[Check]:
        """Checks the latest frame, and those that need it since the beat before."""
        if not self._waiting:
            return []
        (*between, shot), start, self._waiting = self._waiting, self._start, []
        (check,) = self._checker.check([self._on_the_beat(shot)], self._depth, self._known)
        extra = self._check_between(_Gap(start, between, (shot, check))) if start and between else []
        check = replace(check, changed=check.changed or bool(extra))
        self._start = shot, check
        self._remember(shot, check)
        return [*sorted(extra, key=lambda one: one.source_s), check]

    def _is_like(self, checked: Shot) -> bool:
        known = Known([checked.thumbnail], reach_px=1)
        return all(known.new_in(shot.thumbnail).max() <= 1 for shot in self._waiting[::-1])

    def _on_the_beat(self, shot: Shot) -> Request:
        """Its strongest change gets a closer look, as whoever has come and stayed is in no frame but such."""
        clear, paths = list(map(stills.from_text, self.state.clear)), _animals_in(self.state.last)
        views = [
            view.pixels for view in self._checker.scenery.views if view.pixels.shape == shot.thumbnail.shape
        ]
        places, is_photo = [], bool(self._checker.media.photos)
        if earlier := clear or views[:3]:
            change = Known(earlier).new_in(shot.thumbnail)
            for path in paths:  # the witness looks at the animal itself
                changes.part_of(change, path)[:] = 0
            places = changes.places_in(change)
        strongest = places[:1] if earlier and change.max() > 2 * NEW else []
        return Request(
            shot,
            self._start,
            strongest,
            [] if is_photo else clear,
            paths,
            [box for box, _ in self.state.watched],
            is_on_the_beat=True,
            changed=places,
        )

    def _remember(self, shot: Shot, check: Check) -> None:
        state, someone = self.state, [one for one in check.detections if self._is_someone(one)]
        # What a whole frame does not show is looked for in its place, until it has been missed twice.
        small = [one for one in check.detections if one.is_enlarged and animals.is_supported(one)]
        hard = [one.box for one in (*someone, *small) if one.is_enlarged or one.seen_by != SeenBy.DETECTOR]
        missed = [
            (box, 1) for box, misses in state.watched if not (misses or any(map(box.shared_area, hard)))
        ]
        watched = (
            () if self._checker.media.photos else (*((box, 0) for box in dict.fromkeys(hard)), *missed)[:3]
        )
        self.state = replace(state, last=check, watched=watched)
        if not someone or shot.source_s - state.clear_s > OLDEST_CLEAR_S:
            clear = (*state.clear[-1:], stills.as_text(shot.thumbnail))
            self.state = replace(self.state, clear=clear, clear_s=shot.source_s)

    def _is_someone(self, found: Detection) -> bool:
        return found.subject == Subject.PERSON and people.may_count(found, self._tuning)

    def _check_between(self, whole: "_Gap") -> list[Check]:
        """In rounds, each of which halves the gaps that need it, and goes to the models as one batch."""
        gaps, done, usual = [whole], [], float(np.median(whole.peaks))
        while chosen := [
            (gap, *choice) for gap in gaps if gap.shots and (choice := self._choose(gap, usual))
        ]:
            requests = [request for _, _, request in chosen]
            done += (checks := self._checker.check(requests, self._depth, self._known))
            gaps = [
                half
                for (gap, index, _), check in zip(chosen, checks, strict=True)
                for half in gap.split(index, check)
            ]
        return [replace(check, changed=True) for check in done]

    def _choose(self, gap: "_Gap", usual: float) -> tuple[int, Request] | None:
        """The frame to check, and where in it to look."""
        if not self._is_for_people and any(_has_something_moving(end) for _, end in (gap.start, gap.end)):
            return None  # the search for people will look at these frames, if they are worth keeping
        shortest_s = (
            min(1 / self._tuning.checks_per_second, BRIEFEST_PERSON_S) if self._is_for_people else 0.9
        )
        if new := [index for index, peak in enumerate(gap.peaks) if peak > NEW]:
            worst = max(new, key=gap.peaks.__getitem__)
            places = changes.places_in(gap.change_in(worst))
            is_apart = not any(places[0].shared_area(path.grown(0.05)) for path in gap.paths)
            if (
                is_apart
                and gap.peaks[worst] > STANDS_OUT * usual
                and (self._is_for_people or gap.length_s > shortest_s)
            ):
                return gap.request_for(worst, places)
            if gap.length_s > shortest_s:
                # Steady movement needs the fewest checks if they are evenly spaced.
                aim_s = gap.start[0].source_s + 0.95 * shortest_s * max(
                    1, round(gap.length_s / shortest_s / 2)
                )
                nearest = min(new, key=lambda index: abs(gap.shots[index].source_s - aim_s))
                return gap.request_for(nearest, changes.places_in(gap.change_in(nearest)))
        return next(self._comings_and_goings(gap), None) if self._is_for_people else None

    def _comings_and_goings(self, gap: "_Gap") -> Iterator[tuple[int, Request]]:
        """Where only one end of the gap has a person, or an animal, finds the frame at which that changes."""
        for counts, nearest_s in (
            (self._is_someone, 1 / self._tuning.checks_per_second),
            (animals.is_supported, 0.5),
        ):
            before, after = (
                [one.box for one in end.detections if counts(one)] for _, end in (gap.start, gap.end)
            )
            if bool(before) == bool(after):
                continue
            box, (without, _), (within, _) = (
                (before or after)[0],
                *((gap.end, gap.start) if before else (gap.start, gap.end)),
            )
            known = Known([without.thumbnail], reach_px=0)
            if changes.share_changed(known.new_in(within.thumbnail), box) < 0.2:
                continue  # nothing has come or gone: a model has changed its mind
            there = [changes.share_changed(known.new_in(shot.thumbnail), box) >= 0.1 for shot in gap.shots]
            indices = np.flatnonzero(there).tolist()
            if not indices:
                yield from [gap.request_for(0, [box], without)] if before else []
            elif not there[-1 if before else 0]:
                yield gap.request_for(indices[-1 if before else 0], [box], without)
            elif gap.length_s > nearest_s:
                yield gap.request_for(len(there) // 2, [box], without)


@dataclass(frozen=True)
class _Gap:
    """The frames between two checks."""

    start: Checked
    shots: Sequence[Shot]
    end: Checked
    wider_paths: Sequence[Box] = ()  # those of the gap that this one is a part of
    settled: frozenset[float] = frozenset()  # the frames that earlier checks already account for

    @property
    def length_s(self) -> float:
        return self.end[0].source_s - self.start[0].source_s

    @property
    def thumbnails(self) -> list[np.ndarray]:
        return [self.end[0].thumbnail, self.start[0].thumbnail]

    @cached_property
    def paths(self) -> list[Box]:
        """Where each animal at either end may have been in between."""
        before, after = (_animals_in(check, self.wider_paths) for _, check in (self.start, self.end))
        if self.wider_paths and not (before and after):  # the finder alone often misses one
            return [*self.wider_paths, *before, *after]
        return [
            box.joined(
                min((other for other in others if box.steps_to(other) < 2), key=box.steps_to, default=box)
            )
            for boxes, others in ((before, after), (after, before))
            for box in boxes
        ]

    @cached_property
    def peaks(self) -> list[float]:
        return [
            0 if shot.source_s in self.settled else float(self.change_in(index).max())
            for index, shot in enumerate(self.shots)
        ]

    @cached_property
    def _known(self) -> Known:
        return Known(self.thumbnails)

    def change_in(self, index: int) -> np.ndarray:
        """An animal moves smoothly and someone who steps in does not, so in its path only a jump counts."""
        change = self._known.new_in(thumbnail := self.shots[index].thumbnail)
        if self.paths and change.max() > NEW:
            previous = self.shots[index - 1] if index else self.start[0]
            jump = np.minimum(change, Known([previous.thumbnail], reach_px=4).new_in(thumbnail))
            for path in self.paths:
                changes.part_of(change, path)[:] = changes.part_of(jump, path)
        return change

    def request_for(self, index: int, places: list[Box], without: Shot | None = None) -> tuple[int, Request]:
        """Neither end shows what is in those places, unless only one is named as being `without` it."""
        lacking = [without.thumbnail] if without else self.thumbnails
        return index, Request(self.shots[index], self.start, places, lacking, self.paths)

    def split(self, index: int, check: Check) -> list["_Gap"]:
        middle = self.shots[index], check
        settled = self.settled | {
            shot.source_s for shot, peak in zip(self.shots, self.peaks, strict=True) if peak <= NEW
        }
        return [
            _Gap(self.start, self.shots[:index], middle, self.paths, settled),
            _Gap(middle, self.shots[index + 1 :], self.end, self.paths, settled),
        ]


def _animals_in(check: Check | None, paths: Sequence[Box] = ()) -> list[Box]:
    """Those that are borne out, or are where one was expected, with room for a tail."""
    found = (one for one in (check.detections if check else ()) if animals.has_a_place(one))
    return [
        one.box.grown(0.03 + one.box.size / 5)
        for one in found
        if animals.is_likely(one) or one.box.is_mostly_in(paths)
    ]


def _has_something_moving(check: Check) -> bool:
    return any(
        (not one.is_still or one.seen_by == SeenBy.WITNESS)
        and (animals.is_supported(one) if one.is_animal else one.confidence >= people.SURE)
        for one in check.detections
    )
