"""How long a Short is, what is joined to it, and how it is withdrawn with any of its clips."""

import numpy as np
import pytest
from django.urls import reverse

from clips.corrections import areas, decisions
from clips.editing.corrections import Action
from clips.editing.spans import Span
from clips.models import Area, Clip, StageRun
from clips.models.stages import Stage
from clips.pipeline import dispatch
from clips.publishing import pulls, reconciler
from clips.storage import store
from highlights import by_hand, files, stage
from highlights.models import HORIZONTAL, VERTICAL, Highlight, Post, PostingRules
from highlights.posting import jobs, orders, restoring, rules
from highlights.queries import published_highlights
from species.models import Sighting
from species.sightings import review
from species.taxonomy.tree import shipped
from streaming.compilation.layout import Layout
from tests.support.console import act, refused
from tests.support.database import built_once
from tests.support.footage import (
    ANIMAL,
    BIRD_HZ,
    frames_of,
    noise_with,
    scene,
    shows,
    sound_of,
    stored_path,
    tone_times,
)
from tests.support.google.using import connect, work_on_posts
from tests.support.photos import photo
from wildlife_site.ops.backups import restored_media


@pytest.fixture(autouse=True)
def _highlights(driver, small_outputs):
    driver.tune(highlights=True)


@pytest.fixture
def rendered(monkeypatch):
    """The names of the videos that are asked for from now on. They are not encoded, to save time."""
    names = []

    def render(video, path):
        names.append(path.name)
        path.write_text(video.made_from())

    monkeypatch.setattr(files.Video, "render", render)
    return names


def visit(driver, tmp_path, day, seconds=8, skip=(), **how):
    path = scene(
        tmp_path / f"202606{day:02d}_233000.mp4", seconds, (ANIMAL, 0, seconds), seed=day, fps=2, **how
    )
    clip = driver.take(path)
    driver.drain(skip)
    return Clip.objects.get(pk=clip.pk)


@pytest.fixture
def clips(driver, tmp_path):
    """The first has the highlight. The second is joined to its Short, and the third came too late."""

    def build():
        for day in (1, 2, 3):
            visit(driver, tmp_path, day, sound=noise_with(8, (BIRD_HZ, day + 2, day + 2.5)))

    built_once(driver.area, build)
    return list(Clip.objects.order_by("recorded_at"))


def frames_in_short(highlight):
    (plan,) = stage._plans(highlight.clip, highlight.clip.area.tuning()).values()
    return Layout.of([part.frames for part in plan.short.parts]).frames


def short_of(highlight):
    return stored_path(highlight.key_of(VERTICAL))


def joined():
    return [part.clip for part in published_highlights().get(has_vertical=True).parts.all()]


def public_files(settings):
    return sorted(path.name for path in settings.MEDIA_ROOT.glob("highlights/*/*/*.mp4"))


def test_a_short_waits_for_enough_footage_and_is_then_left_alone(driver, tmp_path, operator, rendered):
    driver.process(photo(tmp_path / "1.jpg", 0, ANIMAL))
    second = visit(driver, tmp_path, 2)
    row = published_highlights().get()
    assert (row.has_vertical, row.awaits_footage, rendered) == (False, True, [HORIZONTAL])
    assert "no tall version yet" in operator.get(reverse("highlight", args=[row.pk])).text

    third = visit(driver, tmp_path, 3)
    assert (joined()[0], set(joined()[1:])) == (row.clip, {second, third})
    assert 15 * 30 <= frames_in_short(row) <= 30 * 30
    Sighting.objects.update(quality=0.01)
    visit(driver, tmp_path, 4)
    dispatch.start(row.clip, [Stage.HIGHLIGHTS])
    driver.drain()
    stage.make_missing()
    stage.make_awaited()
    assert (rendered, StageRun.objects.unfinished().count()) == ([HORIZONTAL, VERTICAL], 0)


def test_a_joined_short_has_the_picture_and_sound_of_each_moment(clips):
    path = short_of(Highlight.objects.get())
    assert joined() == clips[:2]
    assert len(frames_of(path)) == 2 * 240 - 22
    assert shows(frames_of(path), ANIMAL).all()
    times = np.array(tone_times(sound_of(path), BIRD_HZ))
    assert (times[0], times[times > 8][0]) == pytest.approx((3, 8 - 22 / 30 + 4), abs=0.05)


def test_a_long_highlights_short_is_its_best_thirty_seconds(driver, tmp_path, rendered):
    clip = visit(driver, tmp_path, 1, 40, skip=[Stage.HIGHLIGHTS])
    clip.sightings.update(best_start_s=19, best_end_s=27)
    driver.drain()
    row = Highlight.objects.get()
    assert (row.span, [part.span for part in row.parts.all()]) == ((0, 40), [(8, 38)])
    assert frames_in_short(row) == 900


def test_new_words_leave_a_short_joined_but_a_trim_or_a_pick_is_shown_as_it_is(clips, driver, rendered):
    by_hand.edit(Highlight.objects.get(), Span(0, 8), "Supper", "")
    driver.drain()
    assert joined() == clips[:2]
    by_hand.edit(Highlight.objects.get(), Span(1, 3), "Supper", "")
    by_hand.pick(clips[2], Span(0, 1))
    driver.drain()
    assert [frames_in_short(row) for row in published_highlights()] == [30, 60]


def pull(clip):
    pulls.pull(clip.as_queryset())


def mark_a_person(clip):
    decisions.decide(clip, Action.PERSON, Span(1, 7), None)


def rename(clip):
    review.name(clip.sightings.get(kind="seen"), shipped()["Raccoon"], None)


def reject(clip):
    review.reject(clip.sightings.get(kind="seen"), None)


def never_air_its_bird(clip):
    Sighting.objects.filter(kind="heard").exclude(clip=clip).delete()
    clip.area.never_aired = clip.sightings.get(kind="heard").species.name
    areas.save(clip.area)


def behind_our_back(change):
    def changed(clip):
        change(clip.as_queryset())
        reconciler.catch_up()

    return changed


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (pull, "taken down"),
        (mark_a_person, "person"),
        (rename, "no longer of its species"),
        (never_air_its_bird, "never aired"),
        (behind_our_back(lambda clip: clip.update(held_reason="It may be a person.")), "held"),
        (behind_our_back(lambda clip: clip.delete()), "no longer on record"),
        (reject, None),
        (behind_our_back(lambda clip: clip.get().outputs.all().delete()), None),
        (behind_our_back(lambda clip: clip.update(area=Area.objects.create(name="Far"))), None),
    ],
)
def test_a_short_is_withdrawn_with_a_joined_clip_and_made_again(
    clips, driver, google, viewer, settings, rendered, change, words
):
    driver.tune(highlights=False)  # so that a renamed clip gets none of its own
    row = Highlight.objects.get()
    connect(google)
    short, wide = (orders.post_highlight(row, kind, "public") for kind in ("short", "wide"))
    work_on_posts()
    url = reverse("highlight_media", args=[row.pk, VERTICAL])
    before = viewer.get(url)["ETag"]

    change(clips[1])
    assert (viewer.get(url).status_code, public_files(settings)) == (404, [])
    jobs.change_privacy()
    for post in (short, wide):
        post.refresh_from_db()
    assert wide.state == Post.State.POSTED
    assert not words or (short.state, words in short.detail) == (Post.State.HIDDEN, True)

    driver.drain()
    stage.make_missing()
    driver.drain()
    assert (joined(), rendered, public_files(settings)) == (clips[::2], [VERTICAL], [HORIZONTAL, VERTICAL])
    assert viewer.get(url)["ETag"] != before


def test_a_short_that_cannot_be_made_up_goes_until_its_clip_is_back(clips, driver, settings, rendered):
    pulls.pull(Clip.objects.exclude(pk=clips[0].pk))
    stage.make_missing()
    driver.drain()
    assert (public_files(settings), store.exists(Highlight.objects.get().key_of(VERTICAL))) == (
        [HORIZONTAL],
        False,
    )
    pulls.restore(clips[2].as_queryset())
    driver.drain()
    stage.make_awaited()
    driver.drain()
    assert joined() == clips[::2]


def test_a_clip_that_is_pulled_while_the_short_is_rendered_never_goes_out(
    clips, driver, settings, monkeypatch, rendered
):
    render = files.render_short
    monkeypatch.setattr(files, "render_short", lambda *given: (render(*given), pull(clips[2]))[0])
    pull(clips[1])
    stage.make_missing()
    published, set_public = [], store.set_public
    monkeypatch.setattr(
        store, "set_public", lambda key, to: (to and published.append(key), set_public(key, to))
    )
    driver.drain()
    assert (public_files(settings), [key for key in published if key.endswith(VERTICAL)]) == (
        [HORIZONTAL],
        [],
    )


def test_a_restore_drops_a_short_that_is_newer_than_its_record(clips, driver, rendered):
    row = Highlight.objects.get()
    restored_media._forget_what_can_be_made_again()
    assert joined() == clips[:2]
    short_of(row).write_bytes(b"made of other clips")
    restored_media._forget_what_can_be_made_again()
    assert not store.exists(row.key_of(VERTICAL))
    stage.make_missing()
    driver.drain()
    assert (joined(), store.exists(row.key_of(VERTICAL))) == (clips[:2], True)


def test_a_short_of_an_earlier_release_does_not_outlast_a_new_cut(driver, tmp_path, rendered):
    clip, row = visit(driver, tmp_path, 1), Highlight.objects.get()
    (tmp_path / "old").write_bytes(b"uncut")
    store.put(row.key_of(VERTICAL), tmp_path / "old")
    Highlight.objects.update(has_vertical=True, awaits_footage=False)
    decisions.decide(clip, Action.CUT, Span(7, 8), None)
    driver.drain()
    assert (published_highlights().get().has_vertical, store.exists(row.key_of(VERTICAL))) == (False, False)


def test_posting_by_itself_waits_for_the_short_and_posts_each_clips_own_once(
    driver, google, tmp_path, rendered
):
    connect(google)
    driver.tune(highlight_species="Fox")
    rules.save(PostingRules(highlights_as="short", needs_approval=False, daily_cap=5))
    first = visit(driver, tmp_path, 1)
    rules.apply()
    assert not Post.objects.exists()
    second = visit(driver, tmp_path, 2)
    for _ in range(2):
        rules.apply()
        work_on_posts()
    restoring.apply(restoring.read())
    parts = [
        [(part.clip, part.joined_as) for part in post.parts.order_by("pk")] for post in Post.objects.all()
    ]
    assert sorted(parts, key=lambda own: own[0][0].pk) == [
        [(first, ""), (second, "Fox")],
        [(second, ""), (first, "Fox")],
    ]


def test_a_closer_name_for_a_joined_clip_leaves_its_post_alone(clips, google):
    connect(google)
    orders.post_highlight(Highlight.objects.get(), "short", "public")
    work_on_posts()
    review.name(clips[1].sightings.get(kind="seen"), shipped()["Red Fox"], None)
    jobs.change_privacy()
    assert google.channel.privacies() == ["public"]


def test_what_cannot_be_made_out_earns_nothing_and_is_promised_by_no_title(driver, tmp_path, rendered):
    unclear = visit(driver, tmp_path, 1, skip=[Stage.HIGHLIGHTS])
    unclear.sightings.update(is_clear=False)
    driver.drain()
    assert not Highlight.objects.exists()
    clear, row = visit(driver, tmp_path, 2), Highlight.objects.get()
    assert (row.clip, row.reasons, row.title) == (clear, ["first_clear_view"], "Fox, in clear view at last")
    assert row.awaits_footage
    by_hand.pick(unclear, Span(0, 1))
    driver.drain()
    picked = unclear.highlights.get()
    assert (picked.title, "Fox" in picked.description) == ("The wildlife camera at 23:30", False)


@pytest.mark.long
def test_an_operator_frames_a_joined_moment_and_undoes_it(clips, driver, operator, viewer):
    row, part = Highlight.objects.get(), {"clip": clips[1].pk, "start": 0}
    picture = reverse("short_picture", args=[row.pk, 2])
    assert [client.get(picture).status_code for client in (operator, viewer)] == [200, 403]
    assert "has changed" in refused(operator, "frame_short", row.pk, clip=clips[2].pk, start=0, box="0,0,1,1")
    assert "not a place" in refused(operator, "frame_short", row.pk, **part, box="1,1,nan,0")

    act(operator, "frame_short", row.pk, **part, box="0.85,0,1,0.3")
    driver.drain()
    seen = shows(frames_of(short_of(row)), ANIMAL)
    assert (seen[:200].all(), seen[260:].any()) == (True, False)
    frames = operator.get(reverse("highlight", args=[row.pk])).context["framing"]
    assert ([frame["is_drawn"] for frame in frames], frames[1]["box"]) == (
        [False, True],
        "0.8500,0.0000,1.0000,0.3000",
    )

    act(operator, "frame_short", row.pk, **part, automatic="on")
    driver.drain()
    assert shows(frames_of(short_of(row)), ANIMAL).all()
    pull(clips[1])
    assert operator.get(picture).status_code == 404
    assert "withdrawn" in refused(operator, "frame_short", row.pk, **part, box="0,0,1,1")
