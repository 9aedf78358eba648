import threading

from clips.coordination.loops import Schedule, repeat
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


def test_a_job_that_has_more_to_do_is_due_again_at_once():
    answers = iter([True, False])
    schedule = Schedule([(lambda: next(answers), 5)], FastClock(pace=0))
    assert [schedule() or schedule.until_next_s() for _ in range(2)] == [0, 5]


def test_each_failure_doubles_the_wait_until_a_step_works():
    waits, ended, divisors = [], threading.Event(), [0, 0, 0, 0, 1, 0]

    def wait(event, seconds):
        waits.append(seconds)
        if not divisors:
            ended.set()

    (clock := FastClock(pace=0)).wait = wait
    repeat(lambda: 1 / divisors.pop(0), 1, until=ended, back_off_to_s=10, clock=clock)
    assert waits == [2, 4, 8, 10, 1, 2]
