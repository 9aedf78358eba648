"""The look: the lower third, text in any form, the logo and the cards."""

import io
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone
from PIL import Image

from clips.corrections import cameras
from clips.editing.boxes import Box
from clips.editing.spans import Span
from clips.models import Clip
from clips.publishing import pulls
from clips.storage import store
from species.models import Sighting
from species.sightings import review
from species.taxonomy.tree import Taxon
from streaming.graphics import labels, lower_third, text
from streaming.graphics.branding import Branding
from streaming.graphics.labels import Label, Labelling, Words
from streaming.info_cards import contents, making, queries
from streaming.models import Channel, Destination, InfoCard
from streaming.programme.running_order import Entry
from tests.support.footage import ANIMAL, BIRD_HZ, noise_with, scene

LOOK, WIDE = Branding("Hazel Copse", "example.org", (233, 180, 76)), (1920, 1080)


def placed(words, animal, size=WIDE):
    labelling = Labelling([Label(Span(0, 4), words)], [(Span(0, 4), animal)])
    rgba, left, top, _ = lower_third.overlays_for(labelling, LOOK, size)[-1]
    return Box(
        left / size[0], top / size[1], (left + rgba.shape[1]) / size[0], (top + rgba.shape[0]) / size[1]
    )


@pytest.mark.parametrize(
    "animal", [Box(0, 0.6, 0.4, 1), Box(0.6, 0.6, 1, 1), Box(0, 0.5, 1, 1), Box(0, 0, 1, 0.4)]
)
def test_the_lower_third_keeps_clear_of_the_animal_and_the_strip(animal):
    box = placed(Words("Red Fox", "Vulpes vulpes", "20 Dec, 22:14", "Tawny Owl"), animal)
    assert box.shared_area(animal) == 0
    assert 0.1 < box.top < box.bottom < 0.9


@pytest.mark.parametrize("size", [WIDE, (1080, 1920)])
def test_long_names_fit(size):
    long = "Southern Chestnut-tailed Antbird " * 5
    box = placed(Words(long, long, long, long), Box(0, 0, 0.1, 0.1), size)
    assert 0 < box.left < box.right < 0.97


@pytest.mark.parametrize("words", [r"{\an8}<b>%{pts}</b>':\\", "Łąka Лисица Αλεπού", "a\0\nb\u202e"])
def test_users_text_is_drawn_as_it_is(words):
    widths = [text.line(words[:count], 40, 2000).width for count in range(len(words) + 1)]
    assert widths == sorted(widths)
    assert widths[-1] > 12 * len([word for word in words if word.isprintable()])


def test_an_emoji_is_drawn_in_colour_where_a_font_has_it():
    if not subprocess.check_output(["fc-list", ":color=true:charset=1f98a"]):
        pytest.skip("needs a font with emoji, such as fonts-noto-color-emoji")
    red, _, blue, opacity = np.asarray(text.line("Fox 🦊", 60, 999)).astype(int).T
    assert ((red - blue > 100) & (opacity > 200)).sum() > 500
    assert (
        text.line("🐦\u200d⬛", 60, 999).width == text.line("🐦", 60, 999).width
    )  # a blackbird is one emoji


def test_an_emoji_that_no_font_has_leaves_no_box(monkeypatch):
    monkeypatch.setattr(text, "_system_font", lambda *_, **__: "")
    monkeypatch.setattr(text, "_in_colour", lambda emoji: None)
    assert text.line("Fox👍🏽🦊\ufe0f🐦\u200d⬛", 60, 999).tobytes() == text.line("Fox", 60, 999).tobytes()


@pytest.mark.parametrize("words", ["She raised four cubs under the shed this spring", "w" * 30])
def test_a_long_line_is_wrapped_with_nothing_lost(words):
    lines = text.wrapped(words, 38, 300, 4)
    assert "".join(lines).replace(" ", "") == words.replace(" ", "")
    assert 200 < max(text.line(line, 38, 9999).width for line in lines) <= 302


def test_what_the_lower_third_says(driver, tmp_path):
    sound = noise_with(4, (BIRD_HZ, 0, 4))
    driver.process(scene(tmp_path / "20260620_221400.mp4", 4, (ANIMAL, 0, 4), sound=sound), "den")
    Clip.objects.update(arrived_at="2026-06-21T00:00Z")

    def words(branding=LOOK):
        return labels.of(Clip.objects.get(), branding).labels[0].words

    heard = Sighting.objects.get(kind="heard").name
    assert (words().name, words().facts, words().heard) == ("Fox", "20 Jun, 22:14", heard)
    assert words(replace(LOOK, shows_camera=True)).facts == "20 Jun, 22:14 · den"
    review.name(Sighting.objects.get(kind="seen"), Taxon("Animal", "", ""), None)
    driver.drain()
    Clip.objects.update(time_doubtful=True)
    assert words() == Words(heard=heard)


def test_a_new_minute_does_not_move_the_label_of_a_bird(driver, tmp_path):
    sound = noise_with(10, (BIRD_HZ, 8.5, 8.9))
    driver.process(scene(tmp_path / "20260620_221456.mp4", 10, (ANIMAL, 0, 10), sound=sound, fps=2))
    found = labels.of(Clip.objects.get(), LOOK).labels
    assert [(item.cut, bool(item.words.heard)) for item in found] == [
        (Span(0, 6), False),
        (Span(6, 10), True),
    ]


def test_a_logo_is_uploaded_and_previewed(operator):
    Channel.load()
    url, png = reverse("admin:streaming_channel_change", args=[1]), io.BytesIO()
    Image.new("RGB", (900, 900), (255, 0, 0)).save(png, "PNG")
    fields = {"name": "Copse", "colour": "#336699", "rerun_gap_min": 10, "height": 720, "frame_rate": 30}
    assert (
        "must be a PNG"
        in operator.post(url, fields | {"new_logo": SimpleUploadedFile("a.png", b"<svg>")}).text
    )
    assert (
        operator.post(url, fields | {"new_logo": SimpleUploadedFile("a.png", png.getvalue())}).status_code
        == 302
    )
    preview = np.asarray(Image.open(io.BytesIO(operator.get(reverse("look_preview")).content)))
    assert (np.abs(preview[:200, 1100:] - np.array([235, 10, 10])).max(axis=2) < 30).sum() > 500


@pytest.mark.slow
def test_cards_are_made_once_and_a_pulled_clips_picture_is_off_them_at_once(driver, tmp_path):
    Channel.change(switched_on=True, shows_cards=True)
    Destination.objects.create(name="Here", url="rtmp://127.0.0.1/x")
    driver.process(scene(tmp_path / "20260620_221400.mp4", 3, (ANIMAL, 0, 3)))
    making.refresh()
    made = list(queries.allowed())
    assert {(item.title, item.headers) for item in made} == {
        (title, Channel.load().headers) for title in ("The latest visitors", "Fox")
    }
    making.refresh()
    assert list(queries.allowed()) == made
    pulls.pull(Clip.objects.all())
    assert not queries.allowed()
    making.refresh()
    assert (InfoCard.objects.count(), list(store.listing(making.FOLDER))) == (0, [])


@pytest.mark.long
def test_the_coming_up_card_keeps_its_animals_and_follows_a_cameras_new_name(driver, tmp_path, monkeypatch):
    def card():
        making.refresh()
        return queries.allowed().filter(kind=InfoCard.Kind.COMING_UP).first()

    monkeypatch.setattr(contents, "from_the_records", list)
    Channel.change(switched_on=True, shows_cards=True, shows_camera=True)
    Destination.objects.create(name="Here", url="rtmp://127.0.0.1/x")
    for seed in (0, 1):
        driver.process(scene(tmp_path / f"{seed}.mp4", 3, (ANIMAL, 0, 3), seed=seed), "Number 12")
    fox, badger = Sighting.objects.order_by("clip")
    review.give("rename", badger, None, "Meles meles")
    driver.drain()
    order = [Entry(pk, "new") for pk in [0] * contents.TOO_SOON + [fox.clip_id, badger.clip_id]]
    monkeypatch.setattr(contents, "running_order", lambda *_, **__: order)
    first = card()
    assert first.pictures.count() == 2
    del order[0]
    assert card() == first
    cameras.rename(fox.clip.camera, "Lane")
    assert card() not in (None, first)
    assert ["Lane" in facts for _, facts in contents.coming_up(Channel.load()).words[2]] == [True, True]
    fox.clip.as_queryset().update(aired_at=timezone.now())
    assert card() is None
