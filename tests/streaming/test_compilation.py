import io
from argparse import ArgumentTypeError
from datetime import date
from itertools import pairwise
from unittest.mock import Mock

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from clips.errors import FileMoved
from clips.models import Clip
from streaming.compilation import film
from streaming.compilation.chapters import chapters
from streaming.compilation.layout import lay_out
from streaming.compilation.orders import CannotCompile, Order
from streaming.compilation.service import make_compilation
from streaming.management.commands.render_file import day_or_moment, duration
from tests.support.database import built_once
from tests.support.footage import ANIMAL, BIRD_HZ, ffprobe, frames_of, noise_with, scene, sound_of, tone_times


@given(st.lists(st.integers(15, 900), min_size=1), st.integers(30, 5000))
def test_a_layout_ends_on_time_and_its_dissolves_fit(lengths, wanted):
    layout = lay_out(lengths, wanted)
    assert layout.frames <= wanted
    assert layout.lengths[:-1] == lengths[: len(layout.lengths) - 1]
    assert layout.lengths == lengths or wanted - layout.frames < 60
    assert len(layout.lengths) == 1 or layout.dissolve == min(22, min(layout.lengths) // 2)


@given(st.lists(st.floats(1, 40), min_size=1, max_size=600))
def test_chapters_follow_youtubes_rules(lengths):
    starts = np.cumsum([0, *lengths])
    text = chapters([(start, ["Black-capped Chickadee"]) for start in starts[:-1]], starts[-1])
    times = [
        sum(int(part) * 60**n for n, part in enumerate(line.split()[0].split(":")[::-1]))
        for line in text.splitlines()
    ]
    assert text.startswith("00:00 ")
    assert len(times) == 1 or all(later - earlier >= 10 for earlier, later in pairwise([*times, starts[-1]]))
    assert len(text.encode()) <= 5000


def test_an_hour_of_short_clips_fits_in_a_description():
    assert len(chapters([(start, ["Black-capped Chickadee"]) for start in range(0, 3600, 5)], 3600)) < 5000


@pytest.mark.parametrize(
    ("text", "seconds"), [("2m", 120), ("1H 30Min", 5400), ("1.5h", 5400), ("0:01:30", 90)]
)
def test_durations(text, seconds):
    assert duration(text) == seconds


@pytest.mark.parametrize("text", ["", "90", "1:30", "0s", "-2m", "25h"])
def test_unclear_durations_are_refused(text):
    with pytest.raises(ArgumentTypeError):
        duration(text)


def test_dates():
    assert day_or_moment("2026/6/1") == date(2026, 6, 1)
    with pytest.raises(ArgumentTypeError, match="year first"):
        day_or_moment("01/02/2026")


@pytest.fixture
def clips(driver, tmp_path, monkeypatch):
    """Three of four seconds, late on three days. The second is upright, and has a bird from 2 s on."""
    monkeypatch.setattr(film, "SIZE", (320, 180))

    def build():
        for day, size in [(1, (160, 96)), (2, (96, 160)), (3, (128, 96))]:
            sound = noise_with(4, *[(BIRD_HZ, 2, 3)] * (day == 2))
            driver.take(
                scene(
                    tmp_path / f"2026060{day}_233000.mp4", 4, (ANIMAL, 0, 4), size=size, sound=sound, seed=day
                )
            )
        driver.drain()

    built_once(driver.area, build)
    return list(Clip.objects.order_by("pk"))


def render_file(*arguments):
    output = io.StringIO()
    call_command("render_file", *map(str, arguments), stdout=output)
    return output.getvalue()


@pytest.mark.long
def test_picture_and_sound_dissolve_in_step_and_captions_are_burned_in(clips, tmp_path):
    said = render_file("--output", tmp_path / "with.mp4", "--keep-used")
    render_file("--output", tmp_path / "without.mp4", "--no-captions")
    assert "too little footage" in said
    assert (tmp_path / "with.chapters.txt").read_text() == "00:00 Fox\n"

    plain, captioned = (
        frames_of(tmp_path / name, (320, 180)).astype(int) for name in ("without.mp4", "with.mp4")
    )
    assert len(plain) == 3 * 120 - 2 * 22
    edge = plain[:, :, 30:60].mean(axis=(1, 2, 3))  # picture in the first clip, a soft copy beside the second
    assert (np.diff(edge[97:121]) < 0).all()
    assert 20 < edge[125] < 0.7 * edge[97]
    assert np.abs(captioned - plain)[50, 120:].max() > 60 > np.abs(captioned - plain)[50, 50:110].max()
    assert tone_times(sound_of(tmp_path / "with.mp4"), BIRD_HZ)[0] == pytest.approx(98 / 30 + 2, abs=0.03)


def test_it_is_1080p30_and_as_long_as_asked(clips, monkeypatch, settings):
    monkeypatch.undo()
    render_file("--duration", "2s")
    (path,) = settings.COMPILATIONS_DIR.glob("20*.mp4")
    picture, sound = ffprobe(path)["streams"]
    assert (picture["width"], picture["height"], picture["r_frame_rate"], picture["nb_frames"]) == (
        1920,
        1080,
        "30/1",
        "60",
    )
    assert float(sound["duration"]) == pytest.approx(2, abs=0.03)


def test_a_clip_that_is_longer_than_the_film_does_not_open_every_one(clips):
    made = [make_compilation(Order(2)) for _ in range(3)]
    assert ([item.clips.get() for item in made], Clip.objects.exclude(used_at=None).count()) == (clips, 0)


def test_the_next_compilation_is_new_and_has_the_clip_that_was_cut_short(clips):
    made = [make_compilation(Order(duration_s)) for duration_s in (7, 60)]
    assert [set(item.clips.all()) for item in made] == [set(clips[:2]), set(clips[1:])]
    assert made[0].output != made[1].output
    with pytest.raises(CommandError, match="no new footage"):
        render_file()


def test_filters(clips):
    Clip.objects.filter(pk=clips[0].pk).update(aired_at=timezone.now())
    Clip.objects.filter(pk=clips[2].pk).update(pulled_at=timezone.now())
    for filters, expected in [
        ({"source": "archive"}, {clips[0]}),
        ({"source": "ready"}, {clips[1]}),
        ({"since": date(2026, 6, 2), "until": date(2026, 6, 2)}, {clips[1]}),  # already the 3rd in UTC
    ]:
        assert set(make_compilation(Order(60, mark_used=False, **filters)).clips.all()) == expected
    with pytest.raises(CommandError, match="no area called"):
        render_file("--area", "Moor")


def test_nothing_is_overwritten_unasked(clips, tmp_path):
    output = tmp_path / "it's 100%: mine.mp4"
    output.write_text("precious")
    with pytest.raises(CommandError, match="--overwrite"):
        render_file("--output", output)
    assert output.read_text() == "precious"
    render_file("--output", output, "--overwrite")
    assert len(frames_of(output)) == 316


def test_a_clip_pulled_during_the_render_leaves_no_file_and_no_marks(clips, settings):
    with pytest.raises(CannotCompile, match="taken down"):
        make_compilation(
            Order(60), lambda share: Clip.objects.filter(pk=clips[0].pk).update(pulled_at=timezone.now())
        )
    assert list(settings.COMPILATIONS_DIR.iterdir()) == []
    assert not Clip.objects.exclude(used_at=None)


def test_a_clip_whose_file_is_withdrawn_during_the_render_is_said_to_have_changed(
    clips, settings, monkeypatch
):
    monkeypatch.setattr("streaming.compilation.film.render", Mock(side_effect=FileMoved))
    with pytest.raises(CannotCompile, match="changed meanwhile"):
        make_compilation(Order(60), lambda share: None)
    assert list(settings.COMPILATIONS_DIR.iterdir()) == []


def test_no_footage_is_said(area):
    with pytest.raises(CommandError, match="no clip is ready"):
        render_file()
