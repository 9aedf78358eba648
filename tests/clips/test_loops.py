from clips.coordination.loops import Schedule
from tests.support.clocks import FastClock


def test_jobs_share_a_thread_at_their_own_intervals_and_one_that_fails_stops_no_other(caplog):
    done, clock = [], FastClock(pace=0)

    def failing():
        raise ValueError("every time")

    schedule = Schedule(
        [(failing, 1), (lambda: done.append("often"), 2), (lambda: done.append("seldom"), 5)], clock
    )
    for _ in range(6):
        schedule()
        clock.skip(schedule.until_next_s())
    assert done == ["often", "seldom", "often", "often", "seldom"]
    assert len(caplog.records) == 1
