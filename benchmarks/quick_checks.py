"""Whether a quick check finds the people that a thorough one does.

usage: python -m benchmarks.quick_checks FOOTAGE [TRIALS]

A person is pasted into one frame of real footage. After a thorough check of the frame 0.2 s earlier, that
frame is checked once in each way, with the real detector and witness.
"""

import copy
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks import close_people, models, table
from benchmarks.gate.cases import Studio
from clips.detection import novelty
from clips.detection.change import by_cell, change_floor
from clips.detection.checker import Checker
from clips.detection.closer_look import CloserLook
from clips.editing.findings import Check, Subject
from clips.inference import catalogue
from clips.media.frames import read_frames
from clips.media.probe import probe

VIDEOS = ["fox-night.mp4", "chimpanzees.mp4", "small-cat-night.mp4", "squirrel.mp4", "empty-wind-1.AVI"]
APART_S, FOR_EACH_MOMENT = 0.2, 6


class NoCloserLook(CloserLook):
    """It is the same in both kinds of check."""

    def windows_for(self, check, change):
        return []


def pasted(frame, person, height, is_grey, chance):
    picture = frame.picture.to_ndarray(format="rgb24")
    tall = round(height * len(picture))
    person = cv2.resize(person, (person.shape[1] * tall // len(person), tall), interpolation=cv2.INTER_AREA)
    x, y = (
        chance.integers(whole - own + 1)
        for whole, own in zip(picture.shape[1::-1], person.shape[1::-1], strict=True)
    )
    picture[y : y + tall, x : x + person.shape[1]] = person.mean(axis=2, keepdims=True) if is_grey else person
    painted = av.VideoFrame.from_ndarray(picture, "rgb24")
    return replace(frame, picture=painted)


def finds_someone(checker, before, frame, *, is_quick):
    earlier, now = checker.thumbnail(before), checker.thumbnail(frame)
    shared = [checker._detector, checker.witness._model, checker._before, checker.media]
    shared += [one for one in vars(checker).values() if callable(one)]
    checker = copy.deepcopy(checker, {id(one): one for one in shared})
    change, new = (
        by_cell(now, earlier) / change_floor(earlier),
        novelty.new_places(earlier, now) if is_quick else None,
    )
    checker.check(frame, Check(frame.span.start, changed=True), change, new=new)
    return has_a_person(checker.scan.checks[-1])


def has_a_person(check):
    return any(
        one.subject == Subject.PERSON and one.confidence >= models.TUNING.person_confidence
        for one in check.detections
    )


def measure(path, people, detector, trials):
    media, chance, counts = probe(path), np.random.default_rng(0), Counter()
    while counts["trials"] < trials:
        frames = read_frames(path, media, at_s := chance.uniform(0, media.duration_s - 1))
        before = next(one for one in frames if one.span.start >= at_s)
        frame = next(one for one in frames if one.span.start >= at_s + APART_S)
        checker = Checker(media, detector, models.siglip())
        checker.start_search(NoCloserLook(media.size, [], is_fresh=False), None)
        checker.check(
            before, Check(before.span.start, changed=True), by_cell(*[checker.thumbnail(before)] * 2)
        )
        for _ in range(0 if has_a_person(checker.scan.checks[-1]) else FOR_EACH_MOMENT):
            pictures, heights = people[counts["trials"] % len(people)]
            person = pictures[chance.integers(len(pictures))]
            painted = pasted(frame, person, chance.uniform(*heights), "night" in path.name, chance)
            thorough, quick = (finds_someone(checker, before, painted, is_quick=one) for one in (False, True))
            counts.update(trials=1, thorough=thorough, quick=quick, lost=thorough and not quick)
    return [f"`{path.name}`", *(counts[one] for one in ("trials", "thorough", "quick", "lost"))]


def main(footage, trials):
    figures = [Studio(footage).cut_out(one, 400) for one in ("man", "walker")]
    labelled = close_people.labelled(footage, "keepers")
    parts = [close_people.picture_of(path) for path, label in labelled if "person" in label]
    people = [(figures, (0.1, 0.25)), (figures, (0.25, 0.6)), (parts, (0.25, 0.6))]
    detector = models.as_shipped(catalogue.DETR)
    rows = [measure(footage / "video" / name, people, detector, trials) for name in VIDEOS]
    table(
        ["Footage", "People", "Found by a thorough check", "By a quick one", "Only by the thorough one"], rows
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 36)
