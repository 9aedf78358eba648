"""Draws one line of text so that it fits. It is only ever drawn, so nothing in it can act as markup."""

import subprocess
import unicodedata
from contextlib import suppress
from enum import StrEnum
from functools import cache, lru_cache
from itertools import groupby

from font_source_sans_pro import font_files_otf
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, ...]  # red, green and blue
WHITE, PALE = (255, 255, 255), (214, 219, 222)
# Text that is too wide is made smaller, down to this share of its size, and only then cut short.
SMALLEST = 0.6
LINE_HEIGHT, BASELINE = 1.3, 0.98


class Face(StrEnum):
    REGULAR = "SourceSansPro"
    BOLD = "SourceSansProSemibold"
    ITALIC = "SourceSansProIt"


def line(
    words: str, size: float, most_width: float, face: Face = Face.REGULAR, colour: Colour = WHITE
) -> Image.Image:
    """As RGBA. It has no width if there is nothing that can be drawn."""
    letters = (letter if _is_drawn(letter) else " " for letter in unicodedata.normalize("NFC", words))
    words = " ".join("".join(letters).split())
    runs, height = _runs(words, face), round(size * LINE_HEIGHT)
    px = max(1, int(size * min(1, max(SMALLEST, 0.99 * most_width / max(1, _width(runs, round(size)))))))
    while words and _width(runs, px) > most_width:
        words = words[:-1].rstrip()
        runs = _runs(f"{words}…", face)
    image = Image.new("RGBA", (round(_width(runs, px)) + 2 if words and runs else 0, height), (*colour, 0))
    draw, left = ImageDraw.Draw(image), 1.0
    for path, run in runs:
        draw.text((left, BASELINE * size), run, colour, _font(path, px), anchor="ls")
        left += _font(path, px).getlength(run)
    return image


def stacked(lines: list[Image.Image], gap: float = 0, *, across: float = 0) -> Image.Image:
    """One above another. `across` is 0 to line them up on the left, 0.5 in the middle and 1 on the right."""
    lines = [image for image in lines if image.width]
    width, top = max((image.width for image in lines), default=0), 0
    image = Image.new("RGBA", (width, max(0, sum(image.height + round(gap) for image in lines) - round(gap))))
    for picture in lines:
        image.paste(picture, (round(across * (width - picture.width)), top))
        top += picture.height + round(gap)
    return image


def in_two(words: str, longest: int = 30) -> list[str]:
    """A long title is broken at the space nearest its middle."""
    spaces = [at for at, letter in enumerate(words) if letter == " "]
    at = min(spaces, key=lambda space: abs(space - len(words) / 2), default=0)
    return [words[:at], words[at:]] if at and len(words) > longest else [words]


def _is_drawn(letter: str) -> bool:
    """Not control codes, but the joiners that some scripts need."""
    return unicodedata.category(letter) not in ("Cc", "Cf", "Cs") or letter in "\u200c\u200d"


def _runs(words: str, face: Face) -> list[tuple[str, str]]:
    """Each with its font's file. Letters that no font has are left out."""
    own, letters = font_files_otf[face], set(words) - set("\u200c\u200d")
    if not (lacking := letters - _letters_in(own)):
        return [(own, words)] if words else []
    # One font for all of it, where there is one, keeps text that runs from right to left in order.
    if letters <= _letters_in(other := _system_font("".join(sorted(lacking)))):
        return [(other, words)]

    def font_for(letter: str) -> str:
        return next((path for path in (own, other, _system_font(letter)) if letter in _letters_in(path)), "")

    runs = [(path, "".join(run)) for path, run in groupby(words, font_for) if path]
    return runs if any(run.strip() for _, run in runs) else []


def _width(runs: list[tuple[str, str]], px: int) -> float:
    return sum(_font(path, px).getlength(run) for path, run in runs)


@lru_cache(maxsize=1000)
def _system_font(letters: str) -> str:
    """The best of the machine's fonts for these letters."""
    codes = " ".join(f"{ord(letter):x}" for letter in letters)
    wanted = f"sans-serif:scalable=true:color=false:charset={codes}"
    with suppress(FileNotFoundError):
        return subprocess.run(["fc-match", "--format=%{file}", wanted], capture_output=True, text=True).stdout
    return ""


@cache
def _letters_in(path: str) -> frozenset[str]:
    if not path.lower().endswith((".otf", ".ttf", ".ttc")):
        return frozenset()
    with TTFont(path, fontNumber=0, lazy=True) as font:
        return frozenset(map(chr, font.getBestCmap() or ()))


@lru_cache(maxsize=100)
def _font(path: str, px: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, px)
