"""The order in which waiting clips reach the workers."""

import pytest

from clips.models import Clip, StageRun
from clips.models.stages import Priority, Stage
from clips.pipeline import sending
from clips.pipeline.runner import perform
from clips.sources import intake
from tests.support.footage import ANIMAL
from tests.support.photos import photo
from wildlife_site.ops.tasks import STAGES


class Queues:
    """Stands in for Redis and the workers: the lowest priority first, and then in the order of sending."""

    def __init__(self):
        self.chains, self.examined = [], []

    def canvas(self, rows):
        self.apply_async = lambda: self.chains.append(rows)
        return self

    def run(self):
        while self.chains:
            self.chains.sort(key=lambda chain: chain[0].priority)
            row, *rest = self.chains.pop(0)
            perform(row.pk, STAGES[row.stage])
            if row.stage == Stage.GATE:
                self.examined.append(row.clip.name.removesuffix(".jpg"))
            if rest:
                self.chains.append(rest)


@pytest.fixture
def queues(monkeypatch):
    monkeypatch.setattr(sending, "canvas", (queues := Queues()).canvas)
    return queues


def send_card(area, folder, camera, count, first=0):
    for number in range(first, first + count):
        path = photo(folder / f"{camera}{number}.jpg", 600 * number, seed=100 * ord(camera) + number)
        intake.take(path, area.camera(camera), import_id=f"{camera}-{first}")


def test_cameras_take_turns(area, tmp_path, queues, monkeypatch):
    monkeypatch.setattr(intake, "FEW_FILES", 0)
    send_card(area, tmp_path, "a", 8)
    send_card(area, tmp_path, "b", 3)
    assert len(queues.chains) == 2 * sending.QUEUED_FOR_EACH_CAMERA
    queues.run()
    assert queues.examined.index("b2") < queues.examined.index("a5")
    assert [name for name in queues.examined if "a" in name] == [f"a{number}" for number in range(8)]
    assert not StageRun.objects.unfinished().exists()


def test_what_has_just_been_sent_goes_ahead_of_its_own_cameras_backlog(area, tmp_path, queues, monkeypatch):
    monkeypatch.setattr(intake, "FEW_FILES", 1)
    send_card(area, tmp_path, "a", 5)
    send_card(area, tmp_path, "a", 1, first=9)
    queues.run()
    assert queues.examined[:3] == ["a0", "a9", "a1"]


def test_a_backlog_whose_messages_were_dropped_is_sent_again(area, tmp_path, queues, monkeypatch):
    monkeypatch.setattr(intake, "FEW_FILES", 0)
    send_card(area, tmp_path, "a", 4)
    queues.chains.clear()
    StageRun.objects.update(sent_at=None)
    sending.send_unsent_stages()
    queues.run()
    assert (len(queues.examined), StageRun.objects.unfinished().count()) == (4, 0)


def test_a_burst_is_gathered_before_it_starts(driver, tmp_path, queues, settings):
    settings.GATHER_S = 60
    for number in range(3):
        driver.take(photo(tmp_path / f"{number}.jpg", number, ANIMAL, seed=number))
    sending.send_unsent_stages()
    assert queues.chains == []
    assert list(StageRun.objects.values_list("run", "state").order_by().distinct()) == [(1, "pending")]


def test_a_photo_that_comes_after_its_burst_was_read_is_examined_with_it(driver, tmp_path):
    driver.take(photo(tmp_path / "0.jpg", 0, ANIMAL))
    driver.drain(skip=[Stage.GATE])
    clip = driver.take(photo(tmp_path / "1.jpg", 1, ANIMAL, seed=1))
    driver.drain()
    assert (driver.report(clip.pk)["kept"], Clip.objects.get().run) == ([[0, 6]], 1)


def test_a_clip_is_ready_before_its_highlights_are(driver, tmp_path):
    clip = driver.take(photo(tmp_path / "0.jpg", 0, ANIMAL))
    driver.drain(skip=[Stage.HIGHLIGHTS])
    assert (Clip.objects.at_work().get().status, clip.stage_runs.unfinished().get().priority) == (
        "ready",
        Priority.BACKLOG,
    )
