"""The generated standby picture: fireflies over a forest at dusk. It ends where it begins."""

from collections.abc import Iterator

import cv2
import numpy as np
from PIL import Image, ImageDraw

from streaming.graphics import text
from streaming.graphics.branding import Branding
from streaming.graphics.text import Colour, Face

MESSAGE = "Waiting for the next visitor"
SKY = {0.0: (9, 16, 42), 0.35: (34, 52, 96), 0.58: (132, 96, 122), 0.72: (240, 164, 112)}
# Each ridge's height on the screen, its trees' height, and its colour; far ones first.
RIDGES = [
    (0.69, 0.0, (112, 88, 118)),
    (0.75, 0.035, (62, 60, 94)),
    (0.83, 0.07, (30, 38, 62)),
    (0.95, 0.17, (9, 16, 28)),
]
FIREFLIES = 36
RGB_TO_BT709 = np.array([[0.1826, 0.6142, 0.0620], [-0.1006, -0.3386, 0.4392], [0.4392, -0.3989, -0.0403]])


def frames(size: tuple[int, int], count: int, branding: Branding) -> Iterator[np.ndarray]:
    random = np.random.default_rng(7)
    width, height = size
    background = _to_yuv420(_backdrop(size, random, branding))
    reach = max(2, height // 90)
    homes = random.uniform((0.06, 0.7), (0.94, 0.93), (FIREFLIES, 2)) * size
    phases, beats = random.uniform(0, 2 * np.pi, (FIREFLIES, 3)), random.integers(1, 4, FIREFLIES)
    around = np.arange(-reach, reach + 1)
    for turn in np.linspace(0, 2 * np.pi, count, endpoint=False):
        frame = background.copy()
        places = homes + np.sin(turn + phases[:, :2]) * (0.03 * width, 0.025 * height)
        for (x, y), brightness in zip(places, np.sin(beats * turn + phases[:, 2]).clip(0) ** 2, strict=True):
            distance = np.hypot(around - x % 1, around[:, None] - y % 1) / reach
            glow = brightness * (170 * np.exp(-40 * distance**2) + 45 * (1 - distance).clip(0) ** 2)
            spot = frame[int(y) - reach : int(y) + reach + 1, int(x) - reach : int(x) + reach + 1]
            spot[:] = (spot + glow).clip(0, 235)
        yield frame


def _backdrop(size: tuple[int, int], random: np.random.Generator, branding: Branding) -> np.ndarray:
    # Drawn large and scaled down, for smooth edges.
    width, height = 2 * size[0], 2 * size[1]
    rows = np.linspace(0, 1, height)
    sky = np.column_stack([np.interp(rows, list(SKY), levels) for levels in zip(*SKY.values(), strict=True)])
    image = Image.fromarray(sky.astype(np.uint8)[:, None]).resize((width, height))
    draw = ImageDraw.Draw(image, "RGBA")
    for x, y, shine in random.uniform((0, 0, 0.2), (1, 0.5, 1), (140, 3)):
        starlight = 255, 250, 235, int(255 * shine * (1 - 2 * y))
        draw.circle((x * width, y * height), shine * height / 800, starlight)
    draw.circle((0.82 * width, 0.18 * height), 0.04 * height, (250, 242, 218))

    across = np.linspace(0, 1, 200)
    for level, tree, colour in RIDGES:
        waves = np.sum([np.sin(across * n * 4 + random.uniform(0, 7)) / n for n in (1, 2, 5)], axis=0)
        ground = (level + 0.022 * waves) * height
        draw.polygon([(0, height), *zip(across * width, ground, strict=True), (width, height)], colour)
        for x in random.uniform(0, 1, round(7 / tree) if tree else 0):
            tall = tree * height * random.uniform(0.55, 1.1)
            _pine(draw, x * width, float(np.interp(x, across, ground)), tall, colour)
    unit, room = height / 1080, 0.6 * width
    lines = [
        branding.logo(110 * unit),
        text.line(branding.name, 84 * unit, room, Face.BOLD),
        text.line(MESSAGE, 38 * unit, room, colour=(255, 240, 220)),
        text.line(branding.line, 32 * unit, room, colour=(255, 240, 220)),
    ]
    block = text.stacked(lines, 6 * unit, across=0.5)
    image.paste(block, ((width - block.width) // 2, round(0.37 * height - block.height / 2)), block)
    return np.asarray(image.resize(size, Image.Resampling.LANCZOS))


def _pine(draw: ImageDraw.ImageDraw, x: float, ground: float, tall: float, colour: Colour) -> None:
    for tier in np.linspace(0, 0.75, 6):
        bottom, half = ground - tall * (tier - 0.08), 0.22 * tall * (1 - tier)
        draw.polygon([(x - half, bottom), (x, bottom - 0.36 * tall), (x + half, bottom)], colour)


def _to_yuv420(rgb: np.ndarray) -> np.ndarray:
    # A little grain keeps the sky from banding.
    yuv = rgb @ RGB_TO_BT709.T + (16, 128, 128) + np.random.default_rng(0).uniform(0, 1, rgb.shape)
    halved = cv2.resize(yuv, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    planes = yuv[..., 0], halved[..., 1], halved[..., 2]
    return np.concatenate(planes, axis=None).astype(np.uint8).reshape(-1, rgb.shape[1])
