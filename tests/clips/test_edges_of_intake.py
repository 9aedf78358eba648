import io
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from clips.errors import Outage
from clips.models import Clip, Feed
from clips.sources.live.processing import PieceProcessor
from clips.sources.live.spool import Spool
from clips.sources.live.visits import Verdict
from clips.storage import root, space, store
from tests.support.footage import ANIMAL, scene
from wildlife_site.ops.disk import retention
from wildlife_site.ops.models import RetentionRule


def import_card(folder):
    call_command("import_card", folder, "--delete", stdout=(said := io.StringIO()))
    return said.getvalue()


def test_an_original_that_is_brought_back_is_not_deleted_again(driver, tmp_path):
    driver.process(scene(tmp_path / "card/a.mp4", 1))
    Clip.objects.update(arrived_at=timezone.now() - timedelta(days=30))
    RetentionRule.objects.create(kind="discarded", days=7)
    retention.apply_rules()
    import_card(tmp_path / "card")
    retention.apply_rules()
    assert store.exists(Clip.objects.get().original_key)


def test_a_marker_left_in_the_bare_mount_point_does_not_pass_for_the_drive(driver, tmp_path, settings):
    left_behind = (marker := settings.MEDIA_ROOT / root.MARKER).read_text()
    marker.unlink()
    root.create()
    driver.take(scene(tmp_path / "a.mp4", 1))
    marker.write_text(left_behind)
    with pytest.raises(Outage, match="mounted"):
        driver.take(scene(tmp_path / "b.mp4", 1, seed=1))


def test_the_folder_of_all_drives_is_no_card(area, tmp_path, settings):
    settings.CARD_ROOTS = [tmp_path / "media"]
    video = scene(tmp_path / "media/Backup/birthday.mp4", 1)
    with pytest.raises(CommandError, match="one card's own folder"):
        import_card(tmp_path / "media")
    assert video.exists()


def test_a_video_that_does_not_fit_lets_a_smaller_one_by(area, tmp_path, monkeypatch):
    large, small = scene(tmp_path / "card/a.mp4", 9, size=(640, 360)), scene(tmp_path / "card/b.mp4", 1)
    monkeypatch.setattr(space, "measure", lambda: space.Space(10**9, large.stat().st_size - 1, 0, 0))
    with pytest.raises(CommandError, match=r"space for a\.mp4"):
        import_card(tmp_path / "card")
    assert (large.exists(), small.exists()) == (True, False)


@pytest.fixture
def spool(area, tmp_path):
    """With three pieces of a visit, of which the second is zeros."""
    spool = Spool(1)
    for number in range(3):
        piece = spool.begin(1_780_000_000_000 + 10_000 * number, follows_on=True)
        video = scene(tmp_path / "piece.mkv", 10, (ANIMAL, 0, 10), seed=number)
        spool.path(piece).write_bytes(bytes(1000) if number == 1 else video.read_bytes())
        spool.finish(piece, 10)
        spool.judge(spool.pieces()[-1], Verdict.ANIMAL)
    yield spool
    spool.release()


def test_an_unreadable_piece_holds_up_nothing(spool, area, driver):
    processor = PieceProcessor(Feed.objects.create(pk=1, camera=area.camera()), spool)
    for _ in range(4):
        processor.step(Feed.objects.get())
    driver.drain()
    clips = Clip.objects.order_by("recorded_at")
    assert [clip.status for clip in clips] == ["ready", "failed", "ready"]


def test_the_buffer_holds_across_a_quick_reconnection(spool, area):
    first, second, _ = spool.pieces()
    spool.delete(second)
    spool.finish(first, 19)  # which leaves a gap of a second
    spool.judge(spool.pieces()[0], Verdict.IDLE)
    PieceProcessor(feed := Feed.objects.create(pk=1, camera=area.camera()), spool).step(feed)
    assert Clip.objects.get().lead_in_s == 3


def test_pieces_left_from_before_another_machine_had_the_camera_still_become_clips(spool):
    spool.renumber_after(50)
    assert [(piece.number, spool.path(piece).exists()) for piece in spool.pieces()] == [
        (51, True),
        (52, True),
        (53, True),
    ]
