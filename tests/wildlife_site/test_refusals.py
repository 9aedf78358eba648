from django.urls import reverse

from clips.media.recording_time import TimeSource
from clips.models import Area, Arrival, Clip, Job
from tests.support.console import act, refused, signed_in
from tests.support.records import clip_at
from wildlife_site.console import live_rows


def test_a_film_that_is_ordered_twice_is_made_once(clip, operator):
    act(operator, "order_compilation", duration="1m", source="all", best="on")
    assert "already" in refused(operator, "order_compilation", duration="1m", source="all", best="on")
    assert Job.objects.count() == 1


def test_what_cannot_be_deleted_says_why(area, operator, admin_client):
    clip = clip_at(area.camera(), "2026-06-01 10:00")
    act(operator, "write_note", clip.pk, note="Nice")
    empty = Area.objects.create(name="Empty")
    Arrival.objects.create(area=empty, source="a.txt", outcome="refused")
    pages = [("auth_user", operator.user, "untick Active"), ("clips_area", clip.area, "Move its clips")]
    for model, row, reason in pages:
        assert (
            reason in admin_client.post(reverse(f"admin:{model}_delete", args=[row.pk]), {"post": "yes"}).text
        )
    admin_client.post(reverse("admin:clips_area_delete", args=[empty.pk]), {"post": "yes"})
    assert list(Area.objects.all()) == [clip.area]


def test_error_pages_have_the_console_s_style(viewer):
    assert all(
        "console/console.css" in viewer.get(url).text for url in ("/admin/library/9/", reverse("system"))
    )


def test_a_viewer_is_not_shown_why_a_stage_failed(clip, operator):
    Clip.objects.update(reason="ffmpeg failed on /srv/media")
    viewer = signed_in("vic", "Viewers")
    for client, is_shown in ((operator, True), (viewer, False)):
        pages = [client.get(url).text for url in (reverse("library"), reverse("clip", args=[clip.pk]))]
        (live,) = live_rows.render([f"clip-{clip.pk}"], client.user).values()
        assert ["/srv/media" in text for text in (*pages, live)] == [is_shown] * 3


def test_only_a_clip_whose_time_can_be_corrected_offers_that(area, operator):
    clip = clip_at(area.camera(), "2026-06-01 10:00")

    def is_offered(**fields):
        Clip.objects.update(**fields)
        return "Correct it" in operator.get(reverse("clip", args=[clip.pk])).text

    assert is_offered(duration_s=4)
    assert not is_offered(duration_s=None)
    assert not is_offered(duration_s=4, time_source=TimeSource.LIVE)
