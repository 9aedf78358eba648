"""Draws the lower third, and places it clear of the animals and of the camera's own strip."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
from PIL import Image, ImageDraw

from clips.editing.boxes import WHOLE_FRAME, Box
from clips.editing.spans import Span
from clips.media.conforming import Overlay, fitted_size
from streaming.graphics import text
from streaming.graphics.branding import INK, SIDE_MARGIN, Branding, Size, margins, overlay, unit_of
from streaming.graphics.labels import Label, Labelling, Words
from streaming.graphics.text import PALE, Face

PADDING, BAR = 24, 6
# Its place is chosen again this often. It moves only if another place hides less of the animal, by this
# share of the panel: at the start, and later.
PLACED_EVERY_S, WORTH_STARTING_THERE, WORTH_MOVING = 5.0, 0.04, 0.3
# Of the picture's width.
WIDEST, WIDEST_WHEN_TALL = 0.44, 0.9
TITLE_S = 3.0


def overlays_for(labelling: Labelling, branding: Branding, source: Size, size: Size) -> list[Overlay]:
    """With the corner mark. A wide `size` shows all of the source, and a tall one a moving part of it."""
    animals = [(cut, _on_screen(box, source, size)) for cut, box in labelling.animals]
    found, place = [branding.corner_mark(size)], -1
    for label in labelling.labels:
        if not (panel := draw(label.words, branding, size)).width:
            continue
        places, chosen = _places(panel.size, size), list[tuple[int, Span]]()
        for step in _steps(label.cut):
            near = [
                (min(step.length, cut.overlap(step)), box) for cut, box in animals if cut.overlap(step) > 0
            ]
            hidden = [
                sum(seconds * place.shared_area(box) for seconds, box in near) / (place.area * step.length)
                for place in places
            ]
            worth, place = (WORTH_STARTING_THERE, 0) if place < 0 else (WORTH_MOVING, place)
            place = place if hidden[place] - min(hidden) < worth else hidden.index(min(hidden))
            chosen.append((place, step))
        for number, run in groupby(chosen, key=lambda pair: pair[0]):
            steps, box = [step for _, step in run], places[number]
            placed = overlay(np.asarray(panel), box.left * size[0], box.top * size[1])
            found.append(placed._replace(cut=Span(steps[0].start, steps[-1].end)))
    return found


def with_a_title(
    title: str, cut: Span, labelling: Labelling, branding: Branding, source: Size, size: Size
) -> list[Overlay]:
    """For `cut` of a clip. The title has the lower third's place for the opening seconds."""
    opening = Span(cut.start, cut.start + min(TITLE_S, 0.6 * cut.length))
    later = [
        replace(label, cut=Span(max(label.cut.start, opening.end), label.cut.end))
        for label in labelling.labels
        if label.cut.end > opening.end + 0.5
    ]
    # It begins early, so that it is already there in the first frame, which feeds show.
    first = Label(Span(opening.start - 0.5, opening.end), Words(title=title))
    return overlays_for(replace(labelling, labels=[first, *later]), branding, source, size)


def draw(words: Words, branding: Branding, size: Size) -> Image.Image:
    unit = unit_of(size)
    padding, bar = round(PADDING * unit), max(1, round(BAR * unit))
    room = size[0] * (WIDEST_WHEN_TALL if size[1] > size[0] else WIDEST) - 2 * padding - bar
    lines = text.stacked(
        [
            *(text.line(half, 64 * unit, room, Face.BOLD) for half in text.in_two(words.title, 24)),
            text.line(words.name, 52 * unit, room, Face.BOLD),
            text.line(words.scientific_name, 30 * unit, room, Face.ITALIC, PALE),
            text.line(words.facts, 28 * unit, room, colour=PALE),
            text.line(words.heard and f"♪ {words.heard}", 28 * unit, room, Face.BOLD, branding.accent),
        ],
        -2 * unit,
    )
    if not lines.width:
        return lines
    return _on_a_panel(lines, branding, unit)


def _on_a_panel(lines: Image.Image, branding: Branding, unit: float) -> Image.Image:
    padding, bar, above = round(PADDING * unit), max(1, round(BAR * unit)), round(12 * unit)
    width, height = lines.width + 2 * padding + bar, lines.height + 2 * above + round(4 * unit)
    # Drawn large and scaled down, for smooth corners.
    panel = Image.new("RGBA", (3 * width, 3 * height), (*INK, 0))
    pen, corners = ImageDraw.Draw(panel), (False, True, True, False)
    pen.rounded_rectangle(
        (0, 0, 3 * width - 1, 3 * height - 1), round(30 * unit), (*INK, 185), corners=corners
    )
    pen.rectangle((0, 0, 3 * bar - 1, 3 * height), branding.colour)
    panel = panel.reduce(3)
    panel.alpha_composite(lines, (bar + padding, above))
    return panel


def _places(panel: Size, size: Size) -> list[Box]:
    """Bottom left, bottom right and top left. The corner mark has the top right."""
    top, bottom = (edge / size[1] for edge in margins(size))
    own = Box(0, 0, panel[0] / size[0], panel[1] / size[1])
    low, right = bottom - own.bottom, 1 - SIDE_MARGIN - own.right
    if size[1] > size[0]:
        return [own.moved(SIDE_MARGIN, low), own.moved(SIDE_MARGIN, top + 0.06)]
    return [own.moved(SIDE_MARGIN, low), own.moved(right, low), own.moved(SIDE_MARGIN, top)]


def _on_screen(box: Box, source: Size, size: Size) -> Box:
    if size[1] > size[0]:  # the window follows the animal, so it may be anywhere across it
        return box._replace(left=0, right=1)
    across, down = (
        (1 - side / whole) / 2 for side, whole in zip(fitted_size(source, size), size, strict=True)
    )
    return box.shared(WHOLE_FRAME).out_of(Box(across, down, 1 - across, 1 - down))


def _steps(cut: Span) -> Iterator[Span]:
    edges = np.linspace(*cut, max(1, round(cut.length / PLACED_EVERY_S)) + 1).round(3).tolist()
    return (Span(*pair) for pair in pairwise(edges))
